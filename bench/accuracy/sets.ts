/** The shared sets, by the names that `--only` takes. */
import type { ExperimentOptions } from '../../research/evaluation/experiment/experiment.js';
import { sharedPath } from '../baseline.js';
import { TARGETS } from './targets.js';

/** Its threshold is 80, which enough genuine pairs fail to tell two models apart. */
export const LARGE_GALLERY = 100_000;

/** Scenes in which one pattern lies on every hand. */
export const PATTERNED_SCENES = ['blind', 'mesh', 'knitted-gloves'];

export const SCENES = [
  'border',
  'light',
  'textured',
  'cluttered',
  'equalised-crop',
  'flicker',
  'guided',
  'dirty-glass',
  'same-ink',
  'new-ink',
  'glare',
  'sleeves',
  'gloves',
  'rolled',
  'red-light',
  ...PATTERNED_SCENES,
];

const across = (references: string, probes: string): ExperimentOptions => ({
  references: sharedPath('data', references),
  probes: sharedPath('data', probes),
});

/** These get every table, and the other labelled sets only those of their decisions. */
export const PROTOCOLS: Record<string, ExperimentOptions> = {
  'close-up': across('close-up/references.csv', 'close-up/probes.csv'),
  'cross-session': across('dorsal/test-references.csv', 'dorsal/test-probes.csv'),
  'poor-capture': across('dorsal/test-references.csv', 'dorsal/test-probes-poor-capture.csv'),
  'free-pose': across('dorsal/test-references.csv', 'dorsal/test-probes-free-pose.csv'),
};

export const LABELLED: Record<string, ExperimentOptions> = {
  ...Object.fromEntries(
    SCENES.map((name) => [name, across(`scenes/${name}/references.csv`, `scenes/${name}/probes.csv`)]),
  ),
  'wild/fists': { dataset: sharedPath('data/wild/fists/all.csv') },
  ...PROTOCOLS,
};

/** Folders whose images show the left hand of person 002. */
export const OF_PERSON_002 = ['odd', 'bursts', 'formats', 'more-formats'];

/** Every set has targets, which list the quickest first. */
export const SETS = Object.keys(TARGETS);
