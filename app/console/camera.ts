import { html } from './dom.js';

const CAMERA_TROUBLE: Record<string, string> = {
  NotAllowedError: 'The browser may not use the camera. Allow it in the settings for this site.',
  NotFoundError: 'No camera was found. Connect the near-infrared camera.',
  NotReadableError: 'The camera is in use by another program.',
};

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

  /** The current frame as a PNG, or null before the first. */
  snap(): Promise<Blob | null> {
    const canvas = html('canvas', { width: this.video.videoWidth, height: this.video.videoHeight });
    canvas.getContext('2d')?.drawImage(this.video, 0, 0);
    return new Promise((resolve) => canvas.toBlob(resolve, 'image/png'));
  }

  close(): void {
    for (const track of this.stream.getTracks()) track.stop();
  }
}
