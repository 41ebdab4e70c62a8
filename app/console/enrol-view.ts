// What the enrolment desk shows and asks.
import type { Enrolment, HandView, Status, SubjectDetails } from '../server/schemas/results.js';
import { ask } from './dialog.js';
import { type Child, html, nameOf } from './dom.js';
import { oneHand } from './hand-view.js';
import { notice } from './states.js';
import { count, figures, handWords, qualityWords } from './words.js';

const FORCE_WARNING =
  'This overrides every check. If this is not their hand, its owner will pass as them. If it is enrolled under another name too, ' +
  'identification will name neither. The audit trail records that the check was overridden.';

export function veins(view: HandView): Child[] {
  return [oneHand(view), figures({ 'Capture quality': qualityWords(view.quality), Nodes: String(view.nodes.length) })];
}

function steps(done: number, wanted: number): HTMLElement {
  const label = `${Math.min(done, wanted)} of ${wanted} presentations`;
  const marks = Array.from({ length: wanted }, (_, step) => html('span', { class: step < done && 'done' }));
  return html('div', { class: 'steps' }, ...marks, label);
}

export function savedNotice(
  { subject, hand, alreadyStored, samples, wellEnrolled }: Enrolment,
  { wellEnrolledAt }: Status,
  action?: Child,
): HTMLElement {
  const progress = html('div', {}, steps(samples, wellEnrolledAt), action);
  if (alreadyStored) {
    const words = ['This very image is a sample of ', nameOf(subject), '. Nothing changed.'];
    return notice('warn', ['Already stored'], words, progress);
  }
  const words = wellEnrolled
    ? `Their ${handWords(hand)} is well enrolled, with ${count(samples, 'sample')}.`
    : `Their ${handWords(hand)} is saved. Have them take it away and present it again, so that it is recognised more reliably.`;
  return notice('good', ['Enrolled ', nameOf(subject)], [words], progress);
}

export function confirmNewHand({ subject, hands }: SubjectDetails, side: string): Promise<boolean> {
  const enrolled = hands.map(({ hand }) => handWords(hand)).join(' and ');
  const warning =
    `Their ${enrolled} is on record. Whoever this ${side} hand belongs to will pass as them. ` +
    'If this is a second person with the same name, cancel and give another name.';
  return ask([nameOf(subject), ' is already enrolled'], html('p', {}, warning), 'It is the same person');
}

export function confirmOverride(subject: string): Promise<boolean> {
  return ask(['Save this as a hand of ', nameOf(subject), '?'], html('p', {}, FORCE_WARNING), 'Save anyway');
}
