// Routes that work on the images sent, and neither read nor change the gallery.
import { z } from 'zod';
import type { Recogniser, Template } from '../../../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import { compareTemplates } from '../../../verify/compare.js';
import { defineRoute, type Route } from '../route.js';
import { rate, roi } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';
import { viewOf } from '../views.js';

/** A refusal says which of the two images it is about. */
async function templateOf(recogniser: Recogniser, image: Uint8Array, part: string, roi?: boolean): Promise<Template> {
  try {
    return (await recogniser.extract(image, { roi })).template;
  } catch (error) {
    if (error instanceof UnusableCaptureError) throw new UnusableCaptureError(error.reason, part);
    throw error instanceof InputError ? new InputError(`${part}: ${error.message}`) : error;
  }
}

export function compareRoute({ recogniser, settings }: Service): Route {
  return defineRoute({
    operation: 'compare',
    method: 'post',
    path: '/v1/compare',
    summary: 'Do two images show one hand?',
    roles: ['admin'],
    images: ['probe', 'reference'],
    input: z.strictObject({ fmr: rate.optional().describe('The false match rate to accept at.'), roi }),
    result: results.comparison,
    handle: ({ input, images, queued }) =>
      queued(async () => {
        const probe = await templateOf(recogniser, images[0], 'probe', input.roi);
        const reference = await templateOf(recogniser, images[1], 'reference', input.roi);
        return compareTemplates(recogniser, probe, reference, { fmr: input.fmr ?? settings.fmr });
      }),
  });
}

export function inspectRoute({ recogniser }: Service): Route {
  return defineRoute({
    operation: 'inspect',
    method: 'post',
    path: '/v1/inspect',
    summary: "A capture's quality and veins, without storing it",
    roles: ['admin'],
    images: ['image'],
    burst: true,
    input: z.strictObject({ roi }),
    result: results.handView,
    handle: ({ input, images, queued }) => queued(async () => viewOf(await recogniser.capture(images, input))),
  });
}
