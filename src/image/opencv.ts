/** The only module that touches OpenCV. Planes are copied in and out, and every `Mat` is freed. */
import { createRequire } from 'node:module';
import { watchErrorHandlers } from '../util/process-handlers.js';
import type { Plane } from './plane.js';

interface Owned {
  delete(): void;
}

interface Mat extends Owned {
  readonly rows: number;
  readonly cols: number;
  readonly data32F: Float32Array;
  convertTo(target: Mat, type: number): void;
}

type Operation =
  | 'GaussianBlur'
  | 'resize'
  | 'dilate'
  | 'erode'
  | 'morphologyEx'
  | 'distanceTransform'
  | 'findContours'
  | 'drawContours'
  | 'Sobel';

type OpenCv = Record<Operation, (...parameters: unknown[]) => void> &
  Record<Uppercase<string>, number> & {
    Mat: new (rows?: number, columns?: number, type?: number) => Mat;
    MatVector: new () => Owned;
    getStructuringElement(shape: number, size: object): Mat;
    threshold(source: Mat, target: Mat, level: number, high: number, type: number): number;
    exceptionFromPtr(pointer: number): { msg: string };
  };

type Own = <T extends Owned>(thing: T) => T;

const removeNewHandlers = watchErrorHandlers();
// `require`, because the module is a thenable that never settles under `await import`.
const { cv } = createRequire(import.meta.url)('opencv-wasm') as { cv: OpenCv };
removeNewHandlers();

/** As in OpenCV's `CV_MAKETYPE`. A plane with several numbers a pixel can be blurred and resized. */
const CHANNEL_TYPE_STEP = 8;

function withMats<T>(plane: Plane, work: (source: Mat, target: Mat, own: Own) => T): T {
  const owned: Owned[] = [];
  const own: Own = (thing) => (owned.push(thing), thing);
  try {
    const channels = plane.data.length / (plane.width * plane.height);
    const source = own(new cv.Mat(plane.height, plane.width, cv.CV_32F + CHANNEL_TYPE_STEP * (channels - 1)));
    source.data32F.set(plane.data);
    return work(source, own(new cv.Mat()), own);
  } catch (error) {
    throw typeof error === 'number' ? new Error(`OpenCV: ${cv.exceptionFromPtr(error).msg}`) : error;
  } finally {
    for (const thing of owned) thing.delete();
  }
}

function filter(plane: Plane, work: (source: Mat, target: Mat, own: Own) => void): Plane {
  return withMats(plane, (source, target, own) => {
    work(source, target, own);
    target.convertTo(target, cv.CV_32F);
    return { width: target.cols, height: target.rows, data: target.data32F.slice() };
  });
}

/** Gaussian kernels are cut off at this many σ, where 0.3% of their weight is left. */
const KERNEL_REACH = 3;

function gaussian(source: Mat, target: Mat, sigma: number): void {
  const side = 2 * Math.ceil(KERNEL_REACH * sigma) + 1;
  cv.GaussianBlur(source, target, { width: side, height: side }, sigma, sigma, cv.BORDER_REPLICATE);
}

export function blur(plane: Plane, sigma: number): Plane {
  return filter(plane, (source, target) => gaussian(source, target, sigma));
}

export function resize(plane: Plane, width: number, height: number): Plane {
  const method = width < plane.width ? cv.INTER_AREA : cv.INTER_CUBIC;
  return filter(plane, (source, target) => cv.resize(source, target, { width, height }, 0, 0, method));
}

/** An enlargement that, unlike `resize`, never overshoots. */
export function enlarge(plane: Plane, width: number, height: number): Plane {
  return filter(plane, (source, target) => cv.resize(source, target, { width, height }, 0, 0, cv.INTER_LINEAR));
}

/** Morphological closing by a disc: fills dark details narrower than `diameter`. */
export function close(plane: Plane, diameter: number): Plane {
  return filter(plane, (source, target, own) => {
    const disc = own(cv.getStructuringElement(cv.MORPH_ELLIPSE, { width: diameter, height: diameter }));
    cv.morphologyEx(source, target, cv.MORPH_CLOSE, disc);
  });
}

/** Morphological closing by a square, which is three times faster, and then a reduction by area. */
export function closeAndShrink(plane: Plane, side: number, width: number, height: number): Plane {
  return filter(plane, (source, target, own) => {
    const square = own(cv.getStructuringElement(cv.MORPH_RECT, { width: side, height: side }));
    // A square of even side has no middle, so the second pass is anchored opposite to the first.
    const [first, second] = [(side - 1) >> 1, side >> 1].map((at) => ({ x: at, y: at }));
    cv.dilate(source, target, square, first);
    cv.erode(target, source, square, second);
    cv.resize(source, target, { width, height }, 0, 0, cv.INTER_AREA);
  });
}

/** A wide blur, done on a plane that is `coarsening` times smaller. */
export function wideBlur(plane: Plane, sigma: number, coarsening: number): Plane {
  const { width, height } = plane;
  return filter(plane, (source, target, own) => {
    const coarse = own(new cv.Mat());
    cv.resize(source, coarse, { width: width / coarsening, height: height / coarsening }, 0, 0, cv.INTER_AREA);
    gaussian(coarse, coarse, sigma / coarsening);
    cv.resize(coarse, target, { width, height }, 0, 0, cv.INTER_LINEAR);
  });
}

/** The second derivative of the given orders, a pixel squared. */
export function secondDerivative(plane: Plane, xOrder: number, yOrder: number): Plane {
  const sobelGain = 4;
  return filter(plane, (source, target) =>
    cv.Sobel(source, target, cv.CV_32F, xOrder, yOrder, 3, 1 / sobelGain, 0, cv.BORDER_REPLICATE),
  );
}

/** Otsu's threshold of values from 0 to 255. */
export function otsuThreshold(plane: Plane): number {
  return withMats(plane, (source, target) => {
    source.convertTo(source, cv.CV_8U);
    return cv.threshold(source, target, 0, 1, cv.THRESH_OTSU);
  });
}

export function fillHoles(mask: Plane): Plane {
  return filter(mask, (source, target, own) => {
    const outlines = own(new cv.MatVector());
    source.convertTo(target, cv.CV_8U);
    cv.findContours(target, outlines, own(new cv.Mat()), cv.RETR_EXTERNAL, cv.CHAIN_APPROX_SIMPLE);
    cv.drawContours(target, outlines, -1, [1, 1, 1, 1], -1);
  });
}

/** Each pixel's distance to the nearest zero of the mask. */
export function distanceToZero(mask: Plane): Plane {
  return filter(mask, (source, target) => {
    source.convertTo(source, cv.CV_8U);
    cv.distanceTransform(source, target, cv.DIST_L2, cv.DIST_MASK_5);
  });
}
