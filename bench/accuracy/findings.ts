/** Gathers the rows of every table, and holds single figures against their targets. */
import { countText, NO_FIGURE, percent, smallNumber } from '../../research/report/format.js';
import { printTable, type Row } from '../table.js';
import { type Target, TARGETS } from './targets.js';

/** Takes what is found of one set. */
export interface Recorder {
  row(title: string, row: Row): void;
  /** Shown only where the set has a target of this name. */
  figure(name: string, value: number | string): void;
}

export const outOf = (count: number, total: number): string =>
  total === 0
    ? NO_FIGURE
    : `${countText(count)} of ${countText(total)}${count > 0 ? ` (${percent(count / total)})` : ''}`;

/** A figure that was not measured is NaN, which meets no target. */
function judge(value: number | string, target: Target): { target: string; met: boolean } {
  if ('oneOf' in target) return { target: target.oneOf.join(' or '), met: target.oneOf.includes(String(value)) };
  if ('most' in target) return { target: `≤ ${target.most}`, met: Number(value) <= target.most };
  return { target: `≥ ${target.least}`, met: Number(value) >= target.least };
}

export class Findings {
  private readonly tables = new Map<string, Row[]>();
  private readonly figures = new Map<string, Map<string, number | string>>();

  /** Each row also goes to stderr at once, since a whole run is long. */
  of(set: string): Recorder {
    const figures = new Map<string, number | string>();
    this.figures.set(set, figures);
    return {
      row: (title, row) => {
        this.tables.set(title, [...(this.tables.get(title) ?? []), { set, ...row }]);
        const cells = Object.entries(row).map(([heading, cell]) => `${heading}: ${cell}`);
        console.error(`${set}. ${title}. ${cells.join('; ')}`);
      },
      figure: (name, value) => void figures.set(name, value),
    };
  }

  print(): void {
    const targets = this.targetRows();
    const title = `Targets: ${targets.filter(({ met }) => met === 'yes').length} of ${targets.length} are met`;
    for (const [heading, rows] of [...this.tables, [title, targets] as const]) {
      if (rows.length === 0) continue;
      console.log(`### ${heading}\n`);
      printTable(rows);
    }
  }

  get allMet(): boolean {
    return this.targetRows().every(({ met }) => met === 'yes');
  }

  private targetRows(): Row[] {
    return [...this.figures].flatMap(([set, figures]) =>
      Object.entries(TARGETS[set] ?? {}).map(([figure, wanted]) => {
        const value = figures.get(figure) ?? NaN;
        const { target, met } = judge(value, wanted);
        const measured = typeof value === 'number' ? smallNumber(value) : value;
        return { set, figure, measured, target, met: met ? 'yes' : '**no**' };
      }),
    );
  }
}
