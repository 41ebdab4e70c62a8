import { type AuditEvent, recordEvent } from '../db/tables/audit.js';
import type { Comparison, Extraction, ImageSource, Template } from '../src/engine/types.js';
import { UnusableCaptureError } from '../src/util/errors.js';
import type { Compared, DecisionContext } from './hand-score.js';

/** An image, or what the recogniser has already made of one. */
export type Probe = ImageSource | Pick<Extraction, 'template'>;

/** Why a decision came out as it did. Biometric data, so it is given only on request. */
export interface Explanation {
  readonly probe: Template;
  /** The enrolled sample that agreed best; `Gallery.sample` has its picture. */
  readonly sampleId: number;
  readonly reference: Template;
  readonly comparison: Comparison;
}

export interface DecisionOptions {
  /** Who asks, for the audit trail. */
  readonly actor?: string;
  /** Add an `explanation` to the result. */
  readonly explain?: boolean;
}

export function isImage(probe: Probe): probe is ImageSource {
  return typeof probe === 'string' || probe instanceof Uint8Array;
}

/** The probe's template. A capture that is refused goes into the audit trail as an attempt. */
export async function templateOf(
  { vault, recogniser }: DecisionContext,
  probe: Probe,
  attempt: Pick<AuditEvent, 'action' | 'actor'>,
): Promise<Template> {
  try {
    return (isImage(probe) ? await recogniser.extract(probe) : probe).template;
  } catch (error) {
    if (error instanceof UnusableCaptureError)
      await recordEvent(vault, { ...attempt, outcome: 'unusable', detail: error.reason });
    throw error;
  }
}

export function explain(probe: Template, { reference, comparison }: Compared): Explanation {
  return { probe, sampleId: reference.sampleId, reference: reference.template, comparison };
}
