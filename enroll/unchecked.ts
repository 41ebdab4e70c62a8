export type { UncheckedItem } from '../gallery/experiments.js';
