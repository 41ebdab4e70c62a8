// What the enrolment desk shows and asks.
import type {
  Enrolment,
  HandView,
  ProblemDetails,
  Status,
  SubjectDetails,
  SubjectPage,
  SubjectSummary,
} from '../server/schemas/results.js';
import { printable } from '../shared/display.js';
import { get } from './api.js';
import { ask } from './dialog.js';
import { button, type Child, div, fillOrHide, html, muted, nameOf } from './dom.js';
import { oneHand } from './hand-view.js';
import { notice } from './states.js';
import { count, figures, handWords, qualityWords } from './words.js';

const FORCE_WARNING =
  'This overrides all of that. If this is not their hand, its owner will pass as them. If it is enrolled under another name too, ' +
  'identification will name neither. The audit trail records that the check was overridden.';

export function veins(view: HandView): Child {
  return [oneHand(view), figures({ 'Capture quality': qualityWords(view.quality), Nodes: String(view.nodes.length) })];
}

function steps(done: number, wanted: number): HTMLElement {
  const label = `${Math.min(done, wanted)} of ${wanted} presentations`;
  const marks = Array.from({ length: wanted }, (_, step) => html('span', { class: step < done && 'done' }));
  return div('steps', marks, label);
}

const SAME_POSE =
  'The pose was the same as before, so this adds no presentation. Have them lay it a little differently.';
const WEAK = 'Its samples agree only weakly, so it may often be rejected. Improve the light, or add the other hand.';

export function savedNotice(enrolment: Enrolment, { wellEnrolledAt }: Status, action?: Child): HTMLElement {
  const { subject, hand, alreadyStored, samples, presentations, wellEnrolled, samePose, weak } = enrolment;
  const progress = html('div', {}, steps(presentations, wellEnrolledAt), action);
  if (alreadyStored) {
    const words = ['This very image is a sample of ', nameOf(subject), '. Nothing changed.'];
    return notice('warn', 'Already stored', words, progress);
  }
  const isRepeat = samePose && !wellEnrolled;
  const next = isRepeat
    ? SAME_POSE
    : 'Have them take it away and present it again, so that it is recognised more reliably.';
  const state = wellEnrolled
    ? `${weak ? 'has' : 'is well enrolled, with'} ${count(samples, 'sample')}.`
    : `is saved. ${next}`;
  const words = [`Their ${handWords(hand)} ${state}`, weak && ` ${WEAK}`];
  return notice(isRepeat || weak ? 'warn' : 'good', ['Enrolled ', nameOf(subject)], words, progress);
}

export function objectionList({ objections = [] }: Partial<ProblemDetails> = {}): HTMLElement {
  return html('ul', { class: 'objections' }, ...objections.map(({ message }) => html('li', {}, printable(message))));
}

export function confirmNewHand({ subject, hands }: SubjectDetails, side: string): Promise<boolean> {
  const enrolled = hands.map(({ hand }) => handWords(hand)).join(' and ');
  const warning =
    `Their ${enrolled} is on record. Whoever this ${side} hand belongs to will pass as them. ` +
    'If this is a second person with the same name, cancel and give another name.';
  return ask([nameOf(subject), ' is already enrolled'], warning, 'It is the same person');
}

export function confirmOverride(subject: string, problem?: Partial<ProblemDetails>): Promise<boolean> {
  const content = div('stack', objectionList(problem), html('p', {}, FORCE_WARNING));
  return ask(['Save this as a hand of ', nameOf(subject), '?'], content, 'Save anyway');
}

/** As many as fit beside the picture. Typing narrows them down. */
const SHOWN = 8;

type WaitingList = { readonly element: HTMLElement; show(search?: string): void };

/** Those who are still to be enrolled, to pick from, so that no name is typed a second time. */
export function waitingList(onPick: (person: SubjectSummary) => void): WaitingList {
  const element = html('div', { class: 'stack tight', hidden: true });
  let turns = 0;
  async function show(search = ''): Promise<void> {
    const turn = ++turns;
    // Without the list, a name can still be typed.
    const page = await get<SubjectPage>('subjects', { unenrolled: true, search, limit: SHOWN }).catch(() => undefined);
    if (turn !== turns) return;
    const buttons = (page?.subjects ?? []).map((person) => {
      // Where subjects are numbers, a detail holds the name.
      const [detail] = Object.values(person.details);
      return button({ onclick: () => onPick(person) }, nameOf(person.subject), detail && muted(nameOf(detail)));
    });
    const people = div('row chips', buttons, Boolean(page?.next) && muted('Type to find others.'));
    fillOrHide(element, buttons.length > 0 && [html('h3', {}, 'Still to be enrolled'), people]);
  }
  return { element, show };
}
