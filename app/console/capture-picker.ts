import type { DemoCapture } from '../server/schemas/results.js';
import { type Frames, send } from './api.js';
import { steadyHand } from './auto-capture.js';
import { Camera } from './camera.js';
import { button, choices, field, fill, html, once } from './dom.js';
import { icon } from './icons.js';
import { LiveView } from './live-view.js';
import type { PageContext } from './page.js';
import { emptyState, errorNotice } from './states.js';

export interface Capture {
  readonly frames: Frames;
  readonly fromCamera?: boolean;
  readonly demo?: DemoCapture;
}

export interface PickerOptions {
  /** A new capture is being made: whatever was said of the last one no longer holds. */
  onStart(): void;
  onCapture(capture: Capture): void;
  /** For enrolment: the camera waits for this quality, and stays on between presentations. */
  readonly enrolAt?: number;
}

/**
 * Takes a capture from a dropped or chosen file, from a camera, or from the demo's synthetic hands. `shown` is always
 * what the operator sees, so a page that sends nothing else can never decide on an earlier person's hand.
 */
export class CapturePicker {
  readonly element: HTMLElement;
  shown?: Capture;
  private readonly zone = html('div', { class: 'drop-zone' });
  private readonly trouble = html('div', { role: 'alert', hidden: true });
  private readonly cameraChoice = html('div', { class: 'stack tight', hidden: true });
  private readonly cameraButton = button({ onclick: once(() => (this.live ? this.takePicture() : this.useCamera())) });
  /** Aborted when the making of a capture ends, or gives way to another. */
  private making = new AbortController();
  private live?: LiveView;
  private camera?: Camera;
  private cameraId?: string;

  constructor(
    private readonly context: PageContext,
    private readonly options: PickerOptions,
  ) {
    const file = html('input', { type: 'file', accept: 'image/*,.bmp,.pgm,.tif,.tiff', hidden: true });
    file.addEventListener('change', () => {
      if (file.files?.[0]) this.takeFile(file.files[0]);
      file.value = '';
    });
    const choose = button({ onclick: () => file.click() }, icon('upload'), 'Choose image');
    const sources = html('div', { class: 'row sources' }, choose, this.cameraButton, file);
    const parts = [this.zone, sources, this.cameraChoice, this.trouble, this.demoHands()];
    this.element = html('div', { class: 'stack' }, ...parts);
    this.acceptDrops();
    context.left.addEventListener('abort', () => this.clear());
    this.clear();
  }

  get isLive(): boolean {
    return this.live !== undefined;
  }

  clear(): void {
    this.forget();
    this.stopCamera();
  }

  /** Shows the live picture, and captures by itself once the hand is steady. See `Watch` for `anew`. */
  useCamera(anew = false): void {
    const signal = this.start();
    this.attempt(signal, async () => {
      const camera = this.camera ?? (await this.openCamera(signal));
      const live = new LiveView(camera);
      this.showLive(live);
      await camera.video.play();
      await steadyHand(camera, { signal, anew, minQuality: this.options.enrolAt ?? 0, show: live.show.bind(live) });
      this.takePicture();
    });
  }

  /** Captures the live picture now, whatever the guidance says. */
  takePicture(): void {
    const { camera, live } = this;
    if (!camera || !live) return;
    const signal = this.nextStep();
    this.attempt(signal, async () => {
      live.show('Capturing…', null, true);
      const frames = await camera.burst(signal);
      signal.throwIfAborted();
      if (this.options.enrolAt === undefined) this.stopCamera();
      this.take({ frames, fromCamera: true });
    });
  }

  private nextStep(): AbortSignal {
    this.making.abort();
    this.making = new AbortController();
    return this.making.signal;
  }

  private forget(): AbortSignal {
    this.shown = undefined;
    this.trouble.hidden = true;
    this.showLive(undefined);
    fill(this.zone, emptyState('upload', 'Drop an image here', 'The back of one hand, in near-infrared light'));
    return this.nextStep();
  }

  private start(): AbortSignal {
    const signal = this.forget();
    this.options.onStart();
    return signal;
  }

  private showLive(live: LiveView | undefined): void {
    this.live = live;
    if (live) fill(this.zone, live.element);
    this.cameraButton.className = live ? 'primary' : '';
    fill(this.cameraButton, icon('camera'), live ? 'Take picture' : 'Use camera');
  }

  private take(capture: Capture): void {
    this.showLive(undefined);
    const preview = html('img', { src: URL.createObjectURL(capture.frames[0]), alt: 'The chosen capture' });
    preview
      .decode()
      .catch(() => preview.replaceWith(emptyState('upload', 'Capture chosen', 'The browser has no preview of it.')))
      .finally(() => URL.revokeObjectURL(preview.src));
    fill(this.zone, preview);
    this.shown = capture;
    this.options.onCapture(capture);
  }

  private takeFile(file: Blob): void {
    this.stopCamera();
    this.start();
    this.take({ frames: [file] });
  }

  /** Anywhere on the page, because a drop that missed the zone would make the browser leave for the image. */
  private acceptDrops(): void {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      this.zone.classList.toggle('over', event.type === 'dragover');
      if (event.type !== 'drop') return;
      const { files } = event.dataTransfer;
      if (files.length === 1) return this.takeFile(files[0]);
      this.stopCamera();
      this.start();
      this.complain(new Error('Drop one image at a time.'));
    };
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      window.addEventListener(type, onDrag, { signal: this.context.left });
    }
  }

  private async openCamera(signal: AbortSignal): Promise<Camera> {
    const wanted = this.cameraId;
    // Forgotten first, so that a camera that was unplugged is not asked for again.
    this.cameraId = undefined;
    const camera = await Camera.open(wanted);
    const devices = await Camera.list();
    if (signal.aborted) camera.close();
    signal.throwIfAborted();
    this.camera = camera;
    this.cameraId = camera.deviceId;

    const options = choices(
      devices.map(({ deviceId, label }) => [deviceId, label]),
      camera.deviceId,
    );
    const choice = html('select', {}, ...options);
    choice.addEventListener('change', () => {
      this.cameraId = choice.value;
      this.stopCamera();
      this.useCamera();
    });
    const switchOff = (): void => (this.shown ? this.stopCamera() : this.clear());
    const off = button({ class: 'quiet', onclick: switchOff }, 'Switch the camera off');
    fill(this.cameraChoice, options.length > 1 && field('Camera', choice), off);
    this.cameraChoice.hidden = false;
    return camera;
  }

  private stopCamera(): void {
    this.camera?.close();
    this.camera = undefined;
    this.cameraChoice.hidden = true;
    fill(this.cameraChoice);
  }

  private demoHands(): HTMLElement | undefined {
    const { demo } = this.context.status;
    if (!demo) return undefined;
    const fetchCapture = (hand: DemoCapture): void => {
      this.stopCamera();
      const signal = this.start();
      this.attempt(signal, async () => {
        const image = await (await send('GET', `demo/captures/${hand.id}`)).blob();
        if (!signal.aborted) this.take({ frames: [image], demo: hand });
      });
    };
    const buttons = demo.map((hand) => button({ onclick: once(() => fetchCapture(hand)) }, hand.label));
    const list = html('div', { class: 'row' }, ...buttons);
    return html('div', { class: 'stack tight demo-hands' }, html('h3', {}, 'Or try a synthetic hand'), list);
  }

  /** The failure of a step that has given way to another is of no interest. */
  private attempt(signal: AbortSignal, step: () => Promise<void>): void {
    step().catch((error) => signal.aborted || this.complain(error));
  }

  private complain(error: unknown): void {
    this.clear();
    fill(this.trouble, errorNotice(error));
    this.trouble.hidden = false;
  }
}
