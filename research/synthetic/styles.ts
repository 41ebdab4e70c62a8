export const HAND_STYLES = ['fist', 'open', 'close-up'] as const;

export type HandStyle = (typeof HAND_STYLES)[number];
