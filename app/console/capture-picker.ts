import type { MAX_FRAMES } from '../../src/engine/limits.js';
import type { DemoCapture } from '../server/schemas/results.js';
import { type Frames, send } from './api.js';
import { anotherHand, immediateBurst, steadyBurst, type Watch } from './auto-capture.js';
import { type Camera, clearestOf, LiveView, openCamera } from './camera.js';
import { button, choices, div, field, fill, fillOrHide, html, muted, once } from './dom.js';
import { doorChoice } from './door-camera.js';
import { icon } from './icons.js';
import type { PageContext } from './page.js';
import { emptyState, errorNotice } from './states.js';

const MOST_FILES: typeof MAX_FRAMES = 16;

/** After this, the person may have left, and the next name that is typed would be saved with their hand. */
const STILL_VALID_MS = 30_000;
const STILL_CHECK_MS = 250;

export interface Capture {
  readonly frames: Frames;
  readonly fromCamera?: boolean;
  readonly demo?: DemoCapture;
}

interface PickerOptions extends Pick<Watch, 'waitingFor' | 'notBefore'> {
  /** A new capture is being made: whatever was said of the last one no longer holds. */
  onStart(): void;
  onCapture(capture: Capture): void;
  /** The camera was switched off, or failed, before it had captured. */
  onCameraStopped?(): void;
  /** The camera's still was dropped, for this reason, and a new capture is being made. */
  onStillDropped?(reason: string): void;
  /** For enrolment: the camera waits for this quality, and stays on between presentations. */
  readonly enrolAt?: number;
}

function pictureOf(frames: Frames): HTMLElement {
  const preview = html('img', { alt: 'The chosen capture' });
  clearestOf(frames)
    .then((frame) => Object.assign(preview, { src: URL.createObjectURL(frame) }).decode())
    .catch(() => preview.replaceWith(emptyState('upload', 'Capture chosen', 'The browser has no preview of it.')))
    .finally(() => URL.revokeObjectURL(preview.src));
  const caption = frames.length > 1 && html('p', { class: 'caption' }, `A burst of ${frames.length} frames`);
  return div('picture', preview, caption);
}

/**
 * Takes a capture from dropped or chosen files, from a camera, or from the demo's synthetic hands. `shown` is always
 * what the operator sees, so a page that sends nothing else can never decide on an earlier person's hand.
 */
export class CapturePicker {
  readonly element: HTMLElement;
  shown?: Capture;
  private readonly zone = div('drop-zone');
  private readonly trouble = html('div', { role: 'alert', hidden: true });
  private readonly cameraChoice = html('div', { class: 'stack tight', hidden: true });
  private readonly cameraButton = button({
    onclick: once(() => (this.live ? this.takePicture(this.live) : this.useCamera())),
  });
  /** Aborted when the making of a capture ends, or gives way to another. */
  private making = new AbortController();
  private live?: LiveView;
  private isOpening = false;
  /** Shows the camera beside an enrolment's still. */
  private inset?: LiveView;
  private camera?: Camera;
  private cameraId?: string;
  /** Takes the place of `cameraId` while a door is chosen. */
  private doorId?: string;

  constructor(
    private readonly context: PageContext,
    private readonly options: PickerOptions,
  ) {
    const file = html('input', { type: 'file', accept: 'image/*,.bmp,.pgm,.tif,.tiff', multiple: true, hidden: true });
    file.addEventListener('change', () => {
      if (file.files?.length) this.takeFiles([...file.files]);
      file.value = '';
    });
    const choose = button({ onclick: () => file.click() }, icon('upload'), 'Choose image');
    const sources = div('row sources', choose, this.cameraButton, file);
    const doors = doorChoice((doorId) => {
      this.doorId = doorId;
      this.giveUp();
      if (doorId) this.useCamera();
    });
    this.element = div('stack', this.zone, sources, doors, this.cameraChoice, this.trouble, this.demoHands());
    this.acceptDrops();
    context.left.addEventListener('abort', () => this.clear());
    this.clear();
  }

  /** Whether the camera will capture, or is about to. */
  get isLive(): boolean {
    return this.isOpening || this.live !== undefined;
  }

  clear(): void {
    this.forget();
    this.stopCamera();
  }

  /** Shows the live picture, and captures by itself once the hand is steady. See `Watch` for `anew`. */
  useCamera({ anew = false } = {}): void {
    const signal = this.start();
    const { enrolAt: minQuality = 0, waitingFor, notBefore } = this.options;
    this.isOpening = true;
    fill(this.zone, emptyState('camera', 'Opening the camera…'));
    this.attempt(signal, async () => {
      const live = new LiveView(this.camera ?? (await this.startCamera(signal)));
      this.showLive(live);
      this.takeBurst(await steadyBurst(live, { signal, anew, minQuality, waitingFor, notBefore }));
    });
  }

  /** Captures the live picture now, whatever the guidance says. */
  private takePicture(live: LiveView): void {
    const signal = this.nextStep();
    live.show('Capturing…');
    this.attempt(signal, async () => this.takeBurst(await immediateBurst(live, { ...this.options, signal })));
  }

  private takeBurst(frames: Frames): void {
    if (this.options.enrolAt === undefined) this.stopCamera();
    const picture = this.take({ frames, fromCamera: true });
    if (this.camera) this.guardStill(picture, frames[frames.length - 1], this.camera);
  }

  /** An enrolment's still waits for a name. It goes when it is old, or when another hand comes. */
  private guardStill(picture: HTMLElement, still: Blob, camera: Camera): void {
    const { signal } = this.making;
    const drop = (reason: string): void => {
      if (signal.aborted) return;
      if (this.camera) this.useCamera();
      else this.start();
      this.options.onStillDropped?.(reason);
    };
    // The steady clock stops while a laptop sleeps.
    const takenAt = Date.now();
    const timer = setInterval(
      () => Math.abs(Date.now() - takenAt) > STILL_VALID_MS && drop('It was too old, and its owner may have left.'),
      STILL_CHECK_MS,
    );
    signal.addEventListener('abort', () => clearInterval(timer));
    const inset = (this.inset = new LiveView(camera));
    inset.video.className = 'inset';
    picture.append(inset.video);
    anotherHand(inset, still, signal).then(
      () => drop('Another hand has come to the sensor.'),
      () => this.camera && drop('The camera could not be watched for another hand.'),
    );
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
    fill(
      this.zone,
      emptyState('upload', 'Drop an image or a burst here', 'The back of one hand, in near-infrared light'),
    );
    return this.nextStep();
  }

  private start(): AbortSignal {
    const signal = this.forget();
    this.options.onStart();
    return signal;
  }

  private showLive(live: LiveView | undefined): void {
    // An element that is off the page would otherwise stay attached to the camera.
    for (const view of [this.live, this.inset]) if (view) view.video.srcObject = null;
    this.live = live;
    this.inset = undefined;
    this.isOpening = false;
    if (live) fill(this.zone, live.element);
    this.cameraButton.className = live ? 'primary' : '';
    fill(this.cameraButton, icon('camera'), live ? 'Take picture' : 'Use camera');
  }

  /** Returns the element that shows it. */
  private take(capture: Capture): HTMLElement {
    const picture = pictureOf(capture.frames);
    this.showLive(undefined);
    fill(this.zone, picture);
    this.shown = capture;
    this.options.onCapture(capture);
    return picture;
  }

  /** Several files are the frames of one burst. */
  private takeFiles(frames: Frames): void {
    this.stopCamera();
    this.start();
    if (frames.length > 0 && frames.length <= MOST_FILES) this.take({ frames });
    else this.complain(new Error(`Give 1 to ${MOST_FILES} images, all of one hand. These are ${frames.length}.`));
  }

  /** Anywhere on the page, because a drop that missed the zone would make the browser leave for the image. */
  private acceptDrops(): void {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      this.zone.classList.toggle('over', event.type === 'dragover');
      if (event.type === 'drop') this.takeFiles([...event.dataTransfer.files]);
    };
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      window.addEventListener(type, onDrag, { signal: this.context.left });
    }
  }

  private async startCamera(signal: AbortSignal): Promise<Camera> {
    const wanted = this.cameraId;
    // Forgotten first, so that a camera that was unplugged is not asked for again.
    this.cameraId = undefined;
    const camera = await openCamera(this.doorId ?? wanted);
    const devices = this.doorId ? [] : await navigator.mediaDevices.enumerateDevices();
    if (signal.aborted) camera.close();
    signal.throwIfAborted();
    this.camera = camera;
    const { deviceId, width, height, frameRate = 0 } = camera.stream.getVideoTracks()[0].getSettings();
    this.cameraId = this.doorId ? wanted : deviceId;

    const options = devices
      .filter(({ kind }) => kind === 'videoinput')
      .map((own) => [own.deviceId, own.label] as const);
    const choice = html('select', {}, choices(options, deviceId));
    choice.addEventListener('change', () => {
      this.cameraId = choice.value;
      this.stopCamera();
      this.useCamera();
    });
    const switchOff = (): void => (this.shown ? this.stopCamera() : this.giveUp());
    const off = button({ class: 'quiet', onclick: switchOff }, 'Switch off');
    const mode = muted(
      this.doorId ? 'The door is shut until you switch off.' : `${width}×${height}, ${Math.round(frameRate)} fps`,
    );
    fillOrHide(this.cameraChoice, options.length > 1 && field('Camera', choice), div('row tools', mode, off));
    return camera;
  }

  private stopCamera(): void {
    this.camera?.close();
    this.camera = undefined;
    this.inset?.video.remove();
    fillOrHide(this.cameraChoice);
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
    return div('stack tight demo-hands', html('h3', {}, 'Or try a synthetic hand'), div('row chips', buttons));
  }

  /** The failure of a step that has given way to another is of no interest. */
  private attempt(signal: AbortSignal, step: () => Promise<void>): void {
    step().catch((error) => signal.aborted || this.complain(error));
  }

  private giveUp(): void {
    this.clear();
    this.options.onCameraStopped?.();
  }

  private complain(error: unknown): void {
    this.giveUp();
    fillOrHide(this.trouble, errorNotice(error));
  }
}
