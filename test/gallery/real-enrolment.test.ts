import { expect, test } from 'vitest';
import { dataPath, hasRealData } from '../support/data.js';
import { open, sqlitePlaces } from '../support/gallery.js';

const newPlace = sqlitePlaces();

const leftHand = (person, session, shots) =>
  shots.map((shot) => dataPath('dorsal', 'images', `person_${person}_db${session}_L${shot}.png`));

test.skipIf(!hasRealData)('a real look-alike is neither named in a gallery of one, nor added to its hand', async () => {
  const gallery = await open(newPlace(), { recogniser: undefined });
  for (const image of leftHand('044', 1, [1, 2, 3, 4])) await gallery.enroll('p044', image);
  for (const image of [...leftHand('059', 1, [1, 2, 3, 4]), ...leftHand('059', 2, [1, 2, 3])]) {
    const capture = await (await gallery.recogniser()).capture(image);
    expect((await gallery.identify(capture)).match).toBe(null);
    await expect(gallery.enroll('p044', capture)).rejects.toMatchObject({ reason: 'disagrees' });
  }
  for (const image of leftHand('044', 2, [1, 2, 3])) expect((await gallery.identify(image)).match).toBe('p044');
});

test.skipIf(!hasRealData).each(['008', '011'])(
  'four real presentations enrol the left hand of %s well',
  async (person) => {
    const gallery = await open(newPlace(), { recogniser: undefined });
    const outcomes = await gallery.enrollMany(
      leftHand(person, 1, [1, 2, 3, 4]).map((image) => ({ subject: person, image })),
    );
    expect(outcomes[3].enrolment).toMatchObject({ samples: 4, wellEnrolled: true, weak: false });
  },
);
