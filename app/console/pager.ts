import { button, type Child, html } from './dom.js';
import { Outlet } from './states.js';

type Cursor = number | undefined;

/** Returns null for a page without rows. */
type LoadPage = (cursor: Cursor) => Promise<{ content: Child; next: number | null } | null>;

/** A list that the server pages by cursor. Going back retraces the cursors that led here. */
export class Pager {
  readonly element: HTMLElement;
  private readonly outlet = new Outlet();
  private readonly position = html('span', { class: 'muted' });
  private readonly back = button({ onclick: () => this.turnTo(this.trail.slice(0, -1)) }, 'Previous');
  private readonly forward = button({ onclick: () => this.next && this.turnTo([...this.trail, this.next]) }, 'Next');
  private readonly controls = html('div', { class: 'row end', hidden: true }, this.position, this.back, this.forward);
  /** The cursors of the pages after the first, up to the one shown. */
  private trail: number[] = [];
  private next: number | null = null;

  constructor(
    private readonly loadPage: LoadPage,
    private readonly whenEmpty: () => Child,
  ) {
    this.element = html('div', { class: 'stack' }, this.outlet.element, this.controls);
  }

  restart(): Promise<void> {
    return this.turnTo([]);
  }

  refresh(): Promise<void> {
    return this.turnTo([...this.trail]);
  }

  private turnTo(trail: number[]): Promise<void> {
    this.trail = trail;
    this.next = null;
    return this.outlet.load('Loading…', async () => {
      const page = await this.loadPage(trail.at(-1));
      if (trail !== this.trail) return [];
      // The last row of the last page was erased.
      if (!page && trail.length > 0) void this.turnTo(trail.slice(0, -1));
      else this.showControls(page?.next ?? null);
      return [page ? page.content : this.whenEmpty()];
    });
  }

  private showControls(next: number | null): void {
    const focused = document.activeElement;
    this.next = next;
    this.position.textContent = `Page ${this.trail.length + 1}`;
    this.back.disabled = this.trail.length === 0;
    this.forward.disabled = next === null;
    this.controls.hidden = this.back.disabled && this.forward.disabled;
    if (focused === this.forward && this.forward.disabled) this.back.focus();
    if (focused === this.back && this.back.disabled) this.forward.focus();
  }
}
