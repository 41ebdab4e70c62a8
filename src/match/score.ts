/** 1:1 decisions let one impostor attempt in 100,000 through. */
export const DEFAULT_FMR = 1e-5;

/** 1:N decisions let one non-mated search in 1,000 match anyone. */
export const DEFAULT_FPIR = 1e-3;

export function scoreOfFmr(fmr: number): number {
  return -10 * Math.log10(fmr);
}

export function fmrOfScore(score: number): number {
  return Math.min(1, 10 ** (-score / 10));
}
