/** Resident memory over 2,000 extractions in one thread, of images in all the synthetic sizes. */
import { median } from 'simple-statistics';
import { openRecogniser } from '../src/engine/open.js';
import { syntheticPng } from '../research/synthetic/capture.js';
import { HAND_STYLES } from '../research/synthetic/styles.js';
import { printTable } from './table.js';

const [ROUNDS, EXTRACTIONS] = [5, 400];

const images = await Promise.all(HAND_STYLES.flatMap((style) => [1, 3, 4].map((hand) => syntheticPng(hand, 0, style))));
const recogniser = await openRecogniser();
const rows = [];
for (let round = 1; round <= ROUNDS; round++) {
  const readings = [];
  for (let k = 0; k < EXTRACTIONS; k++) {
    await recogniser.extract(images[k % images.length]);
    readings.push(process.memoryUsage.rss());
  }
  rows.push([round * EXTRACTIONS, Math.round(median(readings) / 1e6)]);
}
printTable(['extractions', `median MB over the last ${EXTRACTIONS}`], rows);
