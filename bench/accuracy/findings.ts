/** Gathers the rows of every table, and holds single figures against their targets. */
import { smallNumber } from '../../research/report/format.js';
import { printRecords } from '../table.js';
import { type Target, TARGETS } from './targets.js';

export type Row = Record<string, string | number>;

/** Takes what is found of one set. */
export interface Recorder {
  row(title: string, row: Row): void;
  /** Shown only where the set has a target of this name. */
  figure(name: string, value: number | string): void;
}

/** A figure that could not be measured is NaN, which meets no target. */
export function judge(value: number | string, target: Target): { target: string; met: boolean } {
  if ('oneOf' in target) return { target: target.oneOf.join(' or '), met: target.oneOf.includes(String(value)) };
  if ('most' in target) return { target: `≤ ${target.most}`, met: Number(value) <= target.most };
  return { target: `≥ ${target.least}`, met: Number(value) >= target.least };
}

export class Findings {
  private readonly tables = new Map<string, Row[]>();
  private readonly targets: Row[] = [];

  /** Each row also goes to stderr at once, since a whole run is long. */
  of(set: string): Recorder {
    return {
      row: (title, row) => {
        this.tables.set(title, [...(this.tables.get(title) ?? []), { set, ...row }]);
        const cells = Object.entries(row).map(([heading, cell]) => `${heading}: ${cell}`);
        console.error(`${set}. ${title}. ${cells.join('; ')}`);
      },
      figure: (figure, value) => {
        const wanted = TARGETS[set]?.[figure];
        if (!wanted) return;
        const { target, met } = judge(value, wanted);
        const measured = typeof value === 'number' ? smallNumber(value) : value;
        this.targets.push({ set, figure, measured, target, met: met ? 'yes' : '**no**' });
      },
    };
  }

  print(): void {
    const met = this.targets.filter((row) => row.met === 'yes').length;
    const targets = [`Targets: ${met} of ${this.targets.length} are met`, this.targets] as const;
    for (const [title, rows] of [...this.tables, targets]) {
      if (rows.length === 0) continue;
      console.log(`### ${title}\n`);
      printRecords(rows);
    }
  }
}
