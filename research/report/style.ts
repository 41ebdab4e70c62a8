import { Markup } from './html.js';

export const STYLE = new Markup(`<style>
:root { color-scheme: light; --ink: #1c2530; --soft: #56626f; --rule: #d9dee4; --accent: #0072b2; --warn: #b34700; }
* { box-sizing: border-box; }
body { max-width: 1080px; margin: 0 auto; padding: 48px 28px 72px; background: white; color: var(--ink);
  font: 15px/1.55 -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
h1, h2 { font-family: Charter, Georgia, serif; line-height: 1.2; }
h1 { margin: 0 0 8px; font-size: 34px; }
h2 { margin: 52px 0 14px; padding-bottom: 8px; border-bottom: 2px solid var(--ink); font-size: 23px; }
h3 { margin: 32px 0 8px; font-size: 16px; }
p, dd { max-width: 78ch; }
header p { margin: 0; max-width: none; color: var(--soft); font-size: 16px; }
code { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, monospace; color: var(--soft); }
small { color: var(--soft); font-size: 12.5px; font-weight: normal; }
.warning { max-width: none; margin: 16px 0 0; padding: 12px 16px; border-left: 4px solid var(--warn); background: #fff4ea; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 28px 0 0; }
.tiles div { padding: 14px 16px; border: 1px solid var(--rule); border-radius: 6px; }
.tiles dt { margin: 0; color: var(--soft); font-size: 13px; font-weight: normal; }
.tiles dd b { display: block; color: var(--accent); font-size: 26px; line-height: 1.3; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 20px 7px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: baseline; }
thead th { border-bottom-color: var(--ink); font-size: 13px; }
tbody th { font-weight: normal; }
.figures { overflow-wrap: normal; }
.figures td b { margin-right: 6px; }
.figures td small { white-space: nowrap; }
.text tbody th { width: 1%; min-width: 7em; overflow-wrap: normal; }
.text tbody th:has(code) { width: 45%; overflow-wrap: anywhere; }
.text tr:has(img) > * { vertical-align: top; }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 14px; }
.failure { display: block; max-width: 100%; margin-top: 6px; border-radius: 3px; }
.finding p { margin: 0; }
.finding { margin: 14px 0; padding-left: 16px; border-left: 3px solid var(--warn); }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)); gap: 28px 32px; margin-top: 28px; }
figure { display: grid; grid-row: span 2; grid-template-rows: subgrid; row-gap: 0; margin: 0; }
summary { margin-bottom: 6px; color: var(--soft); cursor: pointer; }
figure svg { align-self: end; width: 100%; height: auto; }
figcaption { color: var(--soft); font-size: 13px; }
figcaption b { color: var(--ink); }
dt { margin-top: 12px; font-weight: bold; }
dd { margin: 0; }
@media (max-width: 600px) {
  body { padding: 24px 14px 48px; font-size: 14px; }
  h1 { font-size: 26px; }
  th, td { padding-right: 10px; }
  .text tbody th { min-width: 4.5em; }
  .figures td small { display: block; }
}
@media print {
  body { max-width: none; padding: 0; font-size: 10pt; }
  .plots { grid-template-columns: 1fr 1fr; }
  figure, tr, .tiles, .finding { break-inside: avoid; }
  h2, h3 { break-after: avoid; }
}
</style>`);
