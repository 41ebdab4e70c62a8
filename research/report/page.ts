// report.html: one page with no script and no outside resource.
import type { Analysis } from '../evaluation/figures/analysis.js';
import type { Metrics } from '../evaluation/metrics.js';
import { prefixOf } from '../evaluation/figures/warnings.js';
import { errorsOf, type Pictures } from './errors.js';
import { Figures } from './chart.js';
import { header } from './header.js';
import { html } from './html.js';
import { DEFINITIONS, reproduction } from './provenance.js';
import { conditions, identification, quality, section, verification } from './sections.js';
import { STYLE } from './style.js';

export interface PageOptions {
  readonly title?: string;
  readonly seed: number;
  /** Each system's pictures, if they were asked for. */
  readonly pictures?: readonly Pictures[];
}

/** The page, and its plots by file name. */
export function drawPage(
  analyses: readonly Analysis[],
  all: Metrics,
  options: PageOptions,
): { page: string; plots: Map<string, string> } {
  const { title = 'Hand-vein recognition performance', seed, pictures } = options;
  const systems = analyses.map(({ metrics }) => metrics);
  const figures = new Figures();
  const errors = systems.map((system, at) => errorsOf(system, pictures?.[at] ?? new Map(), prefixOf(systems, system)));
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        />
        <title>${title}</title>
        ${STYLE}
      </head>
      <body>
        ${header(title, all, pictures !== undefined)}
        <main>
          ${[
            verification(analyses, all, figures),
            conditions(systems, figures),
            identification(analyses, figures),
            quality(systems, figures),
            section('Errors and labels', errors),
            section('Reproduction', reproduction(systems, seed)),
            section('Definitions', DEFINITIONS),
          ]}
        </main>
      </body>
    </html>`;
  return { page: `${page.text}\n`, plots: figures.files };
}
