// A camera's picture, with a ring around the hand and what the person should do.
import type { HandPlace } from '../shared/visit.js';
import { fill, html, svg } from './dom.js';

export class LiveView {
  readonly element: HTMLElement;
  private readonly overlay = svg('svg', { 'aria-hidden': 'true' });
  private readonly words = html('p', { class: 'caption', role: 'status' }, 'Present the back of one hand.');

  constructor(readonly video: HTMLVideoElement) {
    this.element = html('div', { class: 'picture' }, video, this.overlay, this.words);
  }

  show(words: string, hand: HandPlace | null = null, ready = false): void {
    // Set only when it changes, or a screen reader would repeat it five times a second.
    if (this.words.textContent !== words) this.words.textContent = words;
    const aspect = this.video.videoHeight / this.video.videoWidth;
    if (hand) this.overlay.setAttribute('viewBox', `0 0 1 ${aspect}`);
    const ring = hand && { class: ready ? 'ring ready' : 'ring', cx: hand.x, cy: hand.y * aspect, r: hand.radius };
    fill(this.overlay, ring && svg('circle', ring));
  }
}
