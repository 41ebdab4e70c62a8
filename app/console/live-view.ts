// A camera's picture, with a ring around the hand and what the person should do.
import type { Spot } from './auto-capture.js';
import type { Camera } from './camera.js';
import { fill, html, svg } from './dom.js';

export class LiveView {
  readonly element: HTMLElement;
  private readonly overlay = svg('svg', { 'aria-hidden': 'true' });
  private readonly words = html('p', { class: 'caption', role: 'status' }, 'Present the back of one hand.');

  constructor(private readonly camera: Camera) {
    this.element = html('div', { class: 'picture' }, camera.video, this.overlay, this.words);
  }

  show(words: string, hand: Spot | null, ready: boolean): void {
    // Set only when it changes, or a screen reader would repeat it five times a second.
    if (this.words.textContent !== words) this.words.textContent = words;
    const { aspect } = this.camera;
    this.overlay.setAttribute('viewBox', `0 0 1 ${aspect}`);
    const ring = hand && { class: ready ? 'ring ready' : 'ring', cx: hand.x, cy: hand.y * aspect, r: hand.radius };
    fill(this.overlay, ring && svg('circle', ring));
  }
}
