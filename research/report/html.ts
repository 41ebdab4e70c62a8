// Markup in which every interpolated value is text, unless it is itself markup.

export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

/** XML allows no control characters, not even as references. */
const printable = (text: string): string => text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === null || content === undefined) return '';
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...values.map(render)));
}

/** An element with no attributes. */
export const tag = (name: string, ...content: Content[]): Markup => new Markup(`<${name}>${render(content)}</${name}>`);

/** The first cell of each row heads it. `kind` is `figures` for columns of numbers and `text` for the rest. */
export function table(kind: 'figures' | 'text', head: Content[], rows: Content[][]): Markup {
  const headings = head.map((cell) => html`<th scope="col">${cell}</th>`);
  const row = ([first, ...cells]: Content[]): Markup =>
    tag('tr', html`<th scope="row">${first}</th>`, ...cells.map((cell) => tag('td', cell)));
  return html`<div class="scroll">
    <table class="${kind}">
      ${head.length > 0 && tag('thead', tag('tr', headings))}${tag('tbody', rows.map(row))}
    </table>
  </div>`;
}
