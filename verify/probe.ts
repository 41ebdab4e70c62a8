import { type AuditEvent, recordRepeated } from '../db/tables/audit.js';
import type { Comparison, Extraction, ExtractOptions, Presented, Template } from '../src/engine/types.js';
import { CAPTURE_ADVICE, InputError, UnusableCaptureError } from '../src/util/errors.js';
import type { Compared, DecisionContext } from './hand-score.js';
import { isPresentation, type Probe } from './inputs.js';
import type { Denial, Policy } from './verdict.js';

/** Why a decision came out as it did. Biometric data, so it is given only on request. */
export interface Explanation {
  readonly probe: Template;
  /** Whose reference agreed best. */
  readonly subject: string;
  /** The sample that anchors that reference; `Gallery.sample` has its picture. */
  readonly sampleId: number;
  /** The hand's samples fused, in the frame of that one. */
  readonly reference: Template;
  readonly comparison: Comparison;
}

/** With `explain`, it has the sample in whose frame the template lies. */
export type Extracted = Extraction & Presented & { readonly sample?: Uint8Array };

export interface DecisionOptions extends ExtractOptions, Pick<Policy, 'fmr' | 'groups'> {
  /** Who asks, for the audit trail. */
  readonly actor?: string;
  /** A UUID that both tries of one visit share, so that the audit trail has one entry for them. */
  readonly visit?: string;
  /** Add an `explanation` to the result. */
  readonly explain?: boolean;
  /** Called when the image has been read. Only the time after that depends on who is enrolled. */
  readonly onExtracted?: (extraction?: Extracted) => void;
  /** Awaited before a match is recorded. If it rejects, so does the call, and the match is recorded as `withheld`. */
  readonly approve?: () => Promise<void>;
  /** Once this has fired, a match is recorded as `undelivered`, and the call rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

/** Why there is no match, where a low score is not the cause. */
export type DenialReason = Denial | 'different-hands' | 'shared-pattern';

export interface Reasoned {
  readonly reason?: DenialReason;
  /** With `shared-pattern`: what to change at the sensor. */
  readonly advice?: string;
}

export function reasoned(reason: DenialReason | undefined): Reasoned {
  return reason ? { reason, ...(reason === 'shared-pattern' && { advice: CAPTURE_ADVICE[reason] }) } : {};
}

export function requireModel({ model }: DecisionContext, template: Template): Template {
  if (template.modelId === model.id) return template;
  throw new InputError(`The template was made by another model than ${model.name} (${model.id}).`);
}

/**
 * The probe's template, or null for a burst that shows different hands: that is an attempt that failed. Any other
 * capture that is refused is recorded, and thrown.
 */
export async function readProbe(
  context: DecisionContext,
  probe: Probe,
  action: AuditEvent['action'],
  { roi, actor, visit, explain, onExtracted }: DecisionOptions,
): Promise<Presented & { template: Template | null }> {
  let extracted: Extracted | undefined;
  try {
    if (isPresentation(probe)) {
      extracted = await context.recogniser.extract(probe, { roi, withSample: explain });
      return extracted;
    }
    const { template, frames = { given: 1, used: 1 } } = probe as typeof probe & Partial<Presented>;
    return { template: requireModel(context, template), frames };
  } catch (error) {
    if (!(error instanceof UnusableCaptureError)) throw error;
    if (error.reason === 'different-hands')
      return { template: null, frames: { given: [probe].flat().length, used: 0 } };
    await recordRepeated(context.vault, { action, outcome: 'unusable', actor, visit, detail: error.reason });
    throw error;
  } finally {
    onExtracted?.(extracted);
  }
}

export function explain(probe: Template, subject: string, { reference, comparison }: Compared): Explanation {
  return { probe, subject, sampleId: reference.sampleId, reference: reference.template, comparison };
}
