import { html } from './dom.js';

const CAMERA_TROUBLE: Record<string, string> = {
  NotAllowedError: 'The browser may not use the camera. Allow it in the settings for this site.',
  NotFoundError: 'No camera was found. Connect the near-infrared camera.',
  NotReadableError: 'The camera is in use by another program.',
};

/** The engine reduces larger images to this itself. */
const LONGEST_SIDE = 1280;
/** Enough frames to drop a poor one and average the noise of the rest, in a third of a second. */
const BURST_FRAMES = 5;
const BURST_STEP_MS = 80;
const PREVIEW_QUALITY = 0.95;

export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), ms));
}

function encode(canvas: HTMLCanvasElement, type: string): Promise<Blob | null> {
  return new Promise((resolve) => canvas.toBlob(resolve, type, PREVIEW_QUALITY));
}

/** A live camera. The infrared one is seldom the browser's default, so any may be chosen. */
export class Camera {
  readonly video = html('video', { autoplay: true, playsinline: true, 'aria-label': 'Camera preview' });

  private constructor(private readonly stream: MediaStream) {
    this.video.muted = true;
    this.video.srcObject = stream;
  }

  static async open(deviceId?: string): Promise<Camera> {
    if (!navigator.mediaDevices) throw new Error('Browsers allow the camera only over HTTPS or on localhost.');
    try {
      const video = deviceId ? { deviceId: { exact: deviceId } } : true;
      return new Camera(await navigator.mediaDevices.getUserMedia({ video }));
    } catch (error) {
      throw new Error(CAMERA_TROUBLE[(error as Error).name] ?? 'The camera could not be started.', { cause: error });
    }
  }

  static async list(): Promise<MediaDeviceInfo[]> {
    return (await navigator.mediaDevices.enumerateDevices()).filter((device) => device.kind === 'videoinput');
  }

  get deviceId(): string | undefined {
    return this.stream.getVideoTracks()[0]?.getSettings().deviceId;
  }

  /** The picture's height over its width. */
  get aspect(): number {
    return this.video.videoHeight / this.video.videoWidth;
  }

  /** The current frame as a JPEG, which is quick to make and to send; null before the first. */
  preview(): Promise<Blob | null> {
    return encode(this.frame(), 'image/jpeg');
  }

  /** The next few frames, without loss. */
  async burst(signal: AbortSignal): Promise<Blob[]> {
    const canvases = [this.frame()];
    while (canvases.length < BURST_FRAMES) canvases.push(await pause(BURST_STEP_MS, signal).then(() => this.frame()));
    const frames = (await Promise.all(canvases.map((canvas) => encode(canvas, 'image/png')))).filter(
      (png) => png !== null,
    );
    if (frames.length === 0) throw new Error('The camera has sent no picture yet.');
    return frames;
  }

  private frame(): HTMLCanvasElement {
    // The video element would go on giving the last picture of a camera that was unplugged.
    if (!this.stream.active) throw new Error('The camera has stopped. Check its cable.');
    const { videoWidth, videoHeight } = this.video;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(videoWidth, videoHeight));
    const canvas = html('canvas', { width: Math.round(videoWidth * scale), height: Math.round(videoHeight * scale) });
    canvas.getContext('2d')?.drawImage(this.video, 0, 0, canvas.width, canvas.height);
    return canvas;
  }

  close(): void {
    for (const track of this.stream.getTracks()) track.stop();
  }
}
