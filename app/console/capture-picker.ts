import type { DemoCapture } from '../server/schemas/results.js';
import { send } from './api.js';
import { Camera } from './camera.js';
import { button, field, fill, html } from './dom.js';
import { icon } from './icons.js';
import type { PageContext } from './page.js';
import { emptyState, errorNotice } from './states.js';

/** Takes a capture from a dropped or chosen file, from a camera, or from the demo's synthetic hands. */
export class CapturePicker {
  readonly element: HTMLElement;
  private readonly zone = html('div', { class: 'drop-zone' });
  private readonly trouble = html('div', { role: 'alert', hidden: true });
  private readonly cameraChoice = html('div', { hidden: true });
  private readonly cameraButton = button({ onclick: () => this.attempt(() => this.pressCamera()) });
  private camera?: Camera;
  private cameraId?: string;

  constructor(
    private readonly context: PageContext,
    private readonly onCapture: (image: Blob, demo?: DemoCapture) => void,
  ) {
    const file = html('input', { type: 'file', accept: 'image/*,.bmp,.tif,.tiff', hidden: true });
    file.addEventListener('change', () => {
      if (file.files?.[0]) this.take(file.files[0]);
      file.value = '';
    });
    const choose = button({ onclick: () => file.click() }, icon('upload'), 'Choose image');
    const sources = html('div', { class: 'row sources' }, choose, this.cameraButton, file);
    const parts = [this.zone, this.cameraChoice, sources, this.trouble, this.demoHands()];
    this.element = html('div', { class: 'stack' }, ...parts);
    this.acceptDrops();
    context.left.addEventListener('abort', () => this.stopCamera());
    this.clear();
  }

  clear(): void {
    this.stopCamera();
    fill(this.zone, emptyState('upload', 'Drop an image here', 'The back of one hand, in near-infrared light'));
  }

  private take(image: Blob, demo?: DemoCapture): void {
    this.stopCamera();
    this.trouble.hidden = true;
    const preview = html('img', { src: URL.createObjectURL(image), alt: 'The chosen capture' });
    preview
      .decode()
      .catch(() => preview.replaceWith(emptyState('upload', 'Capture chosen', 'The browser has no preview of it.')))
      .finally(() => URL.revokeObjectURL(preview.src));
    fill(this.zone, preview);
    this.onCapture(image, demo);
  }

  /** Anywhere on the page, because a drop that missed the zone would make the browser leave for the image. */
  private acceptDrops(): void {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      this.zone.classList.toggle('over', event.type === 'dragover');
      if (event.type !== 'drop') return;
      const { files } = event.dataTransfer;
      if (files.length === 1) this.take(files[0]);
      else this.complain(new Error('Drop one image at a time.'));
    };
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      window.addEventListener(type, onDrag, { signal: this.context.left });
    }
  }

  private async pressCamera(): Promise<void> {
    if (!this.camera) return this.startCamera();
    const frame = await this.camera.snap();
    if (!frame) throw new Error('The camera has sent no picture yet.');
    this.take(frame);
  }

  private async startCamera(): Promise<void> {
    this.clear();
    const wanted = this.cameraId;
    // Forgotten first, so that a camera that was unplugged is not asked for again.
    this.cameraId = undefined;
    const camera = await Camera.open(wanted);
    if (this.context.left.aborted || this.camera) return camera.close();
    this.camera = camera;
    this.cameraId = camera.deviceId;
    fill(this.zone, camera.video);
    fill(this.cameraButton, icon('camera'), 'Take picture');
    this.cameraButton.className = 'primary';

    const options = (await Camera.list()).map(({ deviceId, label }) =>
      html('option', { value: deviceId, selected: deviceId === camera.deviceId }, label),
    );
    const choice = html('select', {}, ...options);
    choice.addEventListener('change', () => {
      this.cameraId = choice.value;
      this.attempt(() => this.startCamera());
    });
    const off = button({ class: 'quiet', onclick: () => this.clear() }, 'Switch the camera off');
    fill(this.cameraChoice, options.length > 1 && field('Camera', choice), off);
    this.cameraChoice.hidden = this.camera !== camera;
  }

  private stopCamera(): void {
    this.camera?.close();
    this.camera = undefined;
    this.cameraChoice.hidden = true;
    fill(this.cameraChoice);
    this.cameraButton.className = '';
    fill(this.cameraButton, icon('camera'), 'Use camera');
  }

  private demoHands(): HTMLElement | undefined {
    const { demo } = this.context.status;
    if (!demo) return undefined;
    const fetchCapture = async (capture: DemoCapture): Promise<void> =>
      this.take(await (await send('GET', `demo/captures/${capture.id}`)).blob(), capture);
    const buttons = demo.map((capture) =>
      button({ onclick: () => this.attempt(() => fetchCapture(capture)) }, capture.label),
    );
    const list = html('div', { class: 'row' }, ...buttons);
    return html('div', { class: 'stack tight demo-hands' }, html('h3', {}, 'Or try a synthetic hand'), list);
  }

  private attempt(action: () => Promise<void>): void {
    this.trouble.hidden = true;
    action().catch((error) => this.complain(error));
  }

  private complain(error: unknown): void {
    fill(this.trouble, errorNotice(error));
    this.trouble.hidden = false;
  }
}
