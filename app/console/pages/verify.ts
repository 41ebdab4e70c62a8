import type { Status, Verification } from '../../server/schemas/results.js';
import { ApiError, type Frames, post, SUBJECT } from '../api.js';
import { type Capture, CapturePicker } from '../capture-picker.js';
import { barred, grounds } from '../decision-view.js';
import { type Child, field, form, html, nameOf } from '../dom.js';
import { NameInput } from '../name-input.js';
import { type Page, workbench } from '../page.js';
import { emptyState, notice, Outlet } from '../states.js';
import { handWords, oneIn } from '../words.js';

async function verify(name: string, frames: Frames, { fmr }: Status): Promise<Child[]> {
  const result = await post<Verification>(`${SUBJECT}/verify`, { subject: name, explain: true }, frames);
  const { match, subject, hand, score, reason } = result;
  const certainty = `The threshold is set so that at most ${oneIn(fmr)} other hands passes.`;
  const verdict = match
    ? notice('good', ['This is ', nameOf(subject)], [`Their enrolled ${handWords(hand)} matches. ${certainty}`])
    : notice('bad', ['No match'], ['This is not a hand that ', nameOf(subject), ' has enrolled.']);
  return [
    reason ? barred(reason, subject) : verdict,
    ...grounds(result, score, [nameOf(subject), `, enrolled ${handWords(hand)}`]),
  ];
}

export const verifyPage: Page = {
  name: 'verify',
  title: 'Verify',
  purpose: 'Check that a person is who they say they are.',
  render(context) {
    const waiting = (): HTMLElement => emptyState('verify', 'No decision yet', 'Give a name and a new capture.');
    const outlet = new Outlet(waiting());
    const name = new NameInput();
    /** A capture serves one decision. Otherwise the next person could be verified with the last one's hand. */
    const used = new WeakSet<Capture>();

    const decide = (subject: string, capture: Capture): Promise<Child[]> => {
      used.add(capture);
      return verify(subject, capture.frames, context.status).catch((error) => {
        // A mistyped name decided nothing.
        if (error instanceof ApiError && error.problem.status === 404) used.delete(capture);
        throw error;
      });
    };
    const run = (): void => {
      const [subject, capture] = [name.value, picker.shown];
      if (capture && used.has(capture)) return;
      if (subject && capture) return void outlet.load('Comparing…', () => decide(subject, capture));
      if (subject && picker.isLive) return picker.takePicture();
      outlet.show(emptyState('verify', subject ? 'Now give a capture' : 'Now give the name', 'Both are needed.'));
      if (!subject) name.element.focus();
    };
    const picker = new CapturePicker(context, {
      onStart: () => outlet.show(waiting()),
      onCapture({ demo }) {
        name.suggest(demo?.subject);
        run();
      },
    });
    name.element.addEventListener('input', () => {
      // A verdict must not stay beside a name that it is not about.
      outlet.show(waiting());
      if (picker.shown && used.has(picker.shown)) picker.clear();
    });
    const submit = html('button', { class: 'primary' }, 'Verify');
    const claim = form(run, html('div', { class: 'field-and-button' }, field('Subject', name.element), submit));
    return workbench([claim, picker.element], outlet);
  },
};
