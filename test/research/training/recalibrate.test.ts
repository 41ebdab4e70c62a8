import path from 'node:path';
import { expect, it, vi } from 'vitest';
import { fitCalibration } from '../../../research/training/calibration/calibrate.js';
import { calibrate } from '../../../research/training/recalibrate.js';
import { loadPart } from '../../../src/engine/part-file.js';
import { provenanceOf, savePart } from '../../../research/training/saving.js';
import { scratchFolders } from '../../support/data.js';

// Stands in for a dataset with people enough to loosen the threshold, which would take minutes to score.
vi.mock('../../../research/training/calibration/calibrate.js', () => ({
  measureOn: async () => ({ unseen: [], impostors: [] }),
  canRefit: () => true,
  fitCalibration: vi.fn(async (model) => ({ model })),
}));

const scratch = scratchFolders();

it.each(['finder', 'mapper'])('fits a scale afresh only if the %s has a record of its images', async (part) => {
  for (const fittedOn of [undefined, provenanceOf([])]) {
    const folder = scratch();
    await savePart(part, path.join(folder, part), { ...(await loadPart(part)), fittedOn });
    const { refitted } = await calibrate([], { [part]: path.join(folder, part), out: path.join(folder, 'model') });
    expect([refitted, vi.mocked(fitCalibration).mock.lastCall[2]]).toEqual(Array(2).fill(fittedOn !== undefined));
  }
});
