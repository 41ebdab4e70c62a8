export const BACKEND_CHOICES = ['auto', 'wasm', 'native', 'gpu'] as const;

export type BackendChoice = (typeof BACKEND_CHOICES)[number];
export type Backend = Exclude<BackendChoice, 'auto'>;
