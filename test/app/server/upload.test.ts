import sharp from 'sharp';
import { expect, test, vi } from 'vitest';
import { formOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers();

test.each(['jpeg', 'png', 'tiff'])(
  'refuses a burst of too many pixels as %s, before any is decoded',
  async (format) => {
    const { terminal, recogniser } = await start();
    const extract = vi.spyOn(recogniser, 'extract');
    const create = { width: 2000, height: 2000, channels: 3, background: 'grey' };
    const large = await sharp({ create }).toFormat(format).toBuffer();
    const refused = await terminal.post('/v1/identify', formOf({ image: Array(13).fill(large) }));
    expect(refused.body).toMatchObject({ status: 413, detail: expect.stringContaining('this one has 52 million') });
    expect(extract).not.toHaveBeenCalled();
    expect((await terminal.post('/v1/identify', formOf({ image: [await hand(1), await hand(1, 1)] }))).status).toBe(
      200,
    );
  },
);
