import type { Status, Verification } from '../../server/schemas/results.js';
import { post, SUBJECT } from '../api.js';
import { CapturePicker } from '../capture-picker.js';
import { evidence } from '../decision-view.js';
import { type Child, field, form, html, nameOf } from '../dom.js';
import { NameInput } from '../name-input.js';
import { type Page, workbench } from '../page.js';
import { emptyState, notice, Outlet } from '../states.js';
import { handWords, oneIn } from '../words.js';

async function verify(name: string, image: Blob, { fmr }: Status): Promise<Child[]> {
  const result = await post<Verification>(`${SUBJECT}/verify`, { subject: name, explain: true }, image);
  const { match, subject, hand, score } = result;
  const certainty = `The threshold is set so that at most ${oneIn(fmr)} other hands passes.`;
  const verdict = match
    ? notice('good', ['This is ', nameOf(subject)], [`Their enrolled ${handWords(hand)} matches. ${certainty}`])
    : notice('bad', ['No match'], ['This is not a hand that ', nameOf(subject), ' has enrolled.']);
  return [verdict, ...evidence(result, score, [nameOf(subject), `, enrolled ${handWords(hand)}`])];
}

export const verifyPage: Page = {
  name: 'verify',
  title: 'Verify',
  purpose: 'Check that a person is who they say they are.',
  render(context) {
    const waiting = (): HTMLElement => emptyState('verify', 'No decision yet', 'Give a name and a capture.');
    const outlet = new Outlet(waiting());
    const name = new NameInput();
    let image: Blob | undefined;

    const run = (): void => {
      const [subject, capture] = [name.value, image];
      if (subject && capture) return void outlet.load('Comparing…', () => verify(subject, capture, context.status));
      outlet.show(emptyState('verify', subject ? 'Now give a capture' : 'Now give the name', 'Both are needed.'));
      if (!subject) name.element.focus();
    };
    const picker = new CapturePicker(context, (chosen, demo) => {
      image = chosen;
      name.suggest(demo?.subject);
      run();
    });
    // A verdict must not stay beside a name that it is not about.
    name.element.addEventListener('input', () => outlet.show(waiting()));
    const submit = html('button', { class: 'primary' }, 'Verify');
    const claim = form(run, html('div', { class: 'field-and-button' }, field('Subject', name.element), submit));
    return workbench([claim, picker.element], outlet);
  },
};
