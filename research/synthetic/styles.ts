export const HAND_STYLES = ['fist', 'open', 'close-up', 'open-light'] as const;
export const BACKGROUNDS = ['dark', 'light', 'cluttered'] as const;

export type HandStyle = (typeof HAND_STYLES)[number];
export type Background = (typeof BACKGROUNDS)[number];
