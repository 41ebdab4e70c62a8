export const DEFAULT_MODEL = 'gcan';
