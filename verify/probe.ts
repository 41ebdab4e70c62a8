import { type AuditEvent, recordUnusable } from '../db/tables/audit.js';
import type { Comparison, ExtractOptions, Presented, Template } from '../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../src/util/errors.js';
import type { Compared, DecisionContext } from './hand-score.js';
import { isPresentation, type Probe } from './inputs.js';

/** Why a decision came out as it did. Biometric data, so it is given only on request. */
export interface Explanation {
  readonly probe: Template;
  /** The clearest sample of the reference that agreed best; `Gallery.sample` has its picture. */
  readonly sampleId: number;
  /** The hand's samples fused, in the frame of that one. */
  readonly reference: Template;
  readonly comparison: Comparison;
}

export interface DecisionOptions extends ExtractOptions {
  /** Only members of these groups match. With none, anyone does. */
  readonly groups?: readonly string[];
  /** Who asks, for the audit trail. */
  readonly actor?: string;
  /** Add an `explanation` to the result. */
  readonly explain?: boolean;
  /** Called when the image has been read. Only the time after that depends on who is enrolled. */
  readonly onExtracted?: () => void;
}

/** Why there is no match, whatever the score. */
export type DenialReason = 'different-hands' | 'suspended' | 'expired' | 'not-in-group';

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
  { roi, actor, onExtracted }: DecisionOptions,
): Promise<Presented & { template: Template | null }> {
  try {
    if (isPresentation(probe)) return await context.recogniser.extract(probe, { roi });
    const { template, frames = { given: 1, used: 1 } } = probe as typeof probe & Partial<Presented>;
    return { template: requireModel(context, template), frames };
  } catch (error) {
    if (!(error instanceof UnusableCaptureError)) throw error;
    if (error.reason === 'different-hands')
      return { template: null, frames: { given: [probe].flat().length, used: 0 } };
    await recordUnusable(context.vault, { action, actor, detail: error.reason });
    throw error;
  } finally {
    onExtracted?.();
  }
}

export function explain(probe: Template, { reference, comparison }: Compared): Explanation {
  return { probe, sampleId: reference.sampleId, reference: reference.template, comparison };
}
