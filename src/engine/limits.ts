/** Half a second of a camera's frames. More add nothing, since only the best few are fused. */
export const MAX_FRAMES = 16;
