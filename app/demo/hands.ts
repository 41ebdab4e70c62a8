// The synthetic hands of the console's demo.
import sharp from 'sharp';
import { syntheticPng } from '../../research/synthetic/capture.js';
import type { Gallery } from '../../gallery/gallery.js';
import type { DemoHand } from '../server/service.js';

/** The generator's numbers of hands whose veins are plain to the eye. */
const ENROLLED = [1, 10, 3, 12, 13, 20];
const NEWCOMER = 16;
const STRANGER = 19;

/** The gain that leaves a capture as dark as one made with the lamp off. */
const LAMP_OFF = 0.02;

const nameAt = (index: number): string => `subject-${index + 1}`;

/** Every call gives another capture than those before, and than the enrolled capture 0. */
function camera(hand: number): () => Promise<Buffer> {
  let taken = 0;
  return () => syntheticPng(hand, ++taken);
}

async function unlit(): Promise<Buffer> {
  return sharp(await syntheticPng(STRANGER, 0))
    .linear(LAMP_OFF)
    .png()
    .toBuffer();
}

/** Enrols some hands, and returns them with those that are not enrolled. */
export async function enrolDemoHands(gallery: Gallery): Promise<DemoHand[]> {
  const enrolled: DemoHand[] = [];
  for (const [index, hand] of ENROLLED.entries()) {
    const subject = nameAt(index);
    await gallery.enroll(subject, await syntheticPng(hand, 0), { hand: hand % 2 ? 'right' : 'left', actor: 'demo' });
    enrolled.push({ id: subject, label: subject, subject, capture: camera(hand) });
  }
  return [
    ...enrolled,
    { id: 'new', label: 'A new hand', subject: nameAt(ENROLLED.length), capture: camera(NEWCOMER) },
    { id: 'stranger', label: 'A stranger', subject: nameAt(0), capture: camera(STRANGER) },
    { id: 'unusable', label: 'An unusable capture', subject: nameAt(0), capture: unlit },
  ];
}
