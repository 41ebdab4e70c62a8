import type { Frame, HandPlace } from '../shared/frames.js';
import { div, fill, html, svg } from './dom.js';
import { borrowCamera, DOOR_PREFIX, endings } from './door-camera.js';

const CAMERA_TROUBLE: Record<string, string> = {
  NotAllowedError: 'The browser may not use the camera. Allow it in the settings for this site.',
  NotFoundError: 'No camera was found. Connect the near-infrared camera.',
  NotReadableError: 'The camera is in use by another program.',
};

/** The engine reduces larger images to this itself. */
const LONGEST_SIDE = 1280;

/** The camera's own mode that is nearest to this. Unasked, Chromium takes 640×480; and it may crop to fit a size. */
const WANTED_MODE = { width: { ideal: LONGEST_SIDE }, height: { ideal: 960 }, resizeMode: 'none' };

/** Enough pixels to tell that a scene has changed, or that a camera is frozen. */
const THUMBNAIL_SIDE = 160;

const JPEG_QUALITY = 0.95;

/** A small grey copy of a camera's picture, for the visit logic, with the whole picture to send. */
export interface CameraFrame extends Frame {
  readonly picture: HTMLCanvasElement;
}

export function encode({ picture }: CameraFrame, type: 'image/png' | 'image/jpeg'): Promise<Blob> {
  return new Promise((resolve, reject) => {
    const done = (blob: Blob | null): void => (blob ? resolve(blob) : reject(new Error('The picture was lost.')));
    picture.toBlob(done, type, JPEG_QUALITY);
  });
}

function drawn(image: CanvasImageSource, width: number, height: number, longest: number): CanvasRenderingContext2D {
  const scale = Math.min(1, longest / Math.max(width, height));
  const canvas = html('canvas', { width: Math.round(width * scale), height: Math.round(height * scale) });
  const context = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return context;
}

function thumbnailOf(picture: HTMLCanvasElement | ImageBitmap): Omit<Frame, 'at'> {
  const thumbnail = drawn(picture, picture.width, picture.height, THUMBNAIL_SIDE);
  const { width, height } = thumbnail.canvas;
  const rgba = thumbnail.getImageData(0, 0, width, height).data;
  const data = new Uint8Array(width * height).map((_, i) => (rgba[4 * i] + rgba[4 * i + 1] + rgba[4 * i + 2]) / 3);
  return { data, width, height };
}

async function contrastOf(image: Blob): Promise<number> {
  const bitmap = await createImageBitmap(image);
  const { data } = thumbnailOf(bitmap);
  bitmap.close();
  const mean = data.reduce((sum, level) => sum + level, 0) / data.length;
  return data.reduce((sum, level) => sum + Math.abs(level - mean), 0) / data.length;
}

/** A burst often begins with a black or a white frame, while the camera finds its exposure. */
export async function clearestOf(frames: readonly Blob[]): Promise<Blob> {
  if (frames.length === 1) return frames[0];
  const contrasts: number[] = [];
  for (const frame of frames) contrasts.push(await contrastOf(frame).catch(() => -1));
  return frames[contrasts.indexOf(Math.max(...contrasts))];
}

/** What a video element shows now; nothing before its first picture. */
export function frameOf(video: HTMLVideoElement): CameraFrame | undefined {
  const stream = video.srcObject as MediaStream;
  if (!stream.active) throw endings.get(stream) ?? new Error('The camera has stopped. Check its cable.');
  if (video.readyState < video.HAVE_CURRENT_DATA) return undefined;
  const picture = drawn(video, video.videoWidth, video.videoHeight, LONGEST_SIDE).canvas;
  return { ...thumbnailOf(picture), at: performance.now(), picture };
}

export interface Camera {
  readonly stream: MediaStream;
  close(): void;
}

async function ownCamera(deviceId?: string): Promise<{ stream: MediaStream; giveBack?(): void }> {
  if (!navigator.mediaDevices) throw new Error('Browsers allow the camera only over HTTPS or on localhost.');
  try {
    const video = { ...WANTED_MODE, ...(deviceId && { deviceId: { exact: deviceId } }) };
    return { stream: await navigator.mediaDevices.getUserMedia({ video }) };
  } catch (error) {
    throw new Error(CAMERA_TROUBLE[(error as Error).name] ?? 'The camera could not be started.', { cause: error });
  }
}

/** The infrared camera is seldom the browser's default, so any may be chosen, and a door's too. */
export async function openCamera(id?: string): Promise<Camera> {
  const opening = id?.startsWith(DOOR_PREFIX) ? borrowCamera(id.slice(DOOR_PREFIX.length)) : ownCamera(id);
  const { stream, giveBack } = await opening;
  function close(): void {
    for (const track of stream.getTracks()) track.stop();
    giveBack?.();
  }
  return { stream, close };
}

/** A camera's picture, with a ring around the hand and what the person should do. */
export class LiveView {
  /** Each view has a new element, since one that has been off the page still shows the last person's hand. */
  readonly video = html('video', { autoplay: true, playsinline: true, 'aria-label': 'Camera preview' });
  private readonly overlay = svg('svg', { 'aria-hidden': 'true' });
  private readonly words = html('p', { class: 'caption', role: 'status' }, 'Present the back of one hand.');
  readonly element = div('picture', this.video, this.overlay, this.words);

  constructor({ stream }: Camera) {
    this.video.muted = true;
    this.video.srcObject = stream;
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
