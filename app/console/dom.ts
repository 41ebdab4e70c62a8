// Builds elements from values. Strings only ever become text nodes, so no name can turn into markup.
import { oneLine } from '../shared/display.js';

/** A list stands for its items, and what is empty or false for nothing. */
export type Child = Node | string | null | undefined | false | readonly Child[];

type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;

function build<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, children);
  return element;
}

const nodesOf = (child: Child): (Node | string)[] =>
  Array.isArray(child) ? child.flatMap(nodesOf) : child ? [child as Node | string] : [];

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...nodesOf(children));
}

/** Fills an element that is hidden while it has nothing to show. */
export function fillOrHide(parent: HTMLElement, ...children: Child[]): void {
  fill(parent, children);
  parent.hidden = !parent.hasChildNodes();
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export const div = (classes: string, ...children: Child[]): HTMLElement => html('div', { class: classes }, children);

export function button(attributes: Attributes, ...children: Child[]): HTMLButtonElement {
  return html('button', { type: 'button', ...attributes }, children);
}

/** A click handler that takes a double click for one. */
export function once(action: () => unknown): (event: Event) => void {
  return (event) => (event as MouseEvent).detail > 1 || action();
}

/** A user's text, with its hidden characters shown, and isolated so that it cannot reorder the sentence around it. */
export function nameOf(subject: string): HTMLElement {
  return html('bdi', {}, oneLine(subject));
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return html('label', { class: 'field' }, html('span', { class: 'label' }, label), control);
}

export function tick(box: HTMLInputElement, label: Child): HTMLElement {
  return html('label', { class: 'tick' }, box, label);
}

export function fieldset(classes: string, legend: string, ...children: Child[]): HTMLElement {
  return html('fieldset', { class: classes }, html('legend', { class: 'label' }, legend), children);
}

export function choices(options: readonly (readonly [value: string, text: string])[], chosen?: string): HTMLElement[] {
  return options.map(([value, text]) => html('option', { value, selected: value === chosen }, oneLine(text)));
}

export function form(onSubmit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return html('form', { class: 'stack', onsubmit }, children);
}

export function table(label: string, headings: Child[], rows: Child[][]): HTMLElement {
  const head = html('tr', {}, ...headings.map((heading) => html('th', { scope: 'col' }, heading)));
  const body = rows.map((cells) => html('tr', {}, ...cells.map((cell) => html('td', {}, cell))));
  const content = html('table', { 'aria-label': label }, html('thead', {}, head), html('tbody', {}, body));
  return div('table-frame', content);
}

export const unseen = (text: string): HTMLElement => html('span', { class: 'unseen' }, text);

export const muted = (...text: Child[]): HTMLElement => html('span', { class: 'muted' }, text);
