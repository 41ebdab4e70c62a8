import type { Identification, Status } from '../../server/schemas/results.js';
import { post } from '../api.js';
import { CapturePicker } from '../capture-picker.js';
import { evidence } from '../decision-view.js';
import { type Child, html, nameOf, table } from '../dom.js';
import { type Page, workbench } from '../page.js';
import { emptyState, notice, Outlet } from '../states.js';
import { handWords, oneIn, points, sideWords } from '../words.js';

const CANDIDATES = 3;

function verdict({ match, ambiguous, candidates }: Identification, { fpir }: Status): HTMLElement {
  if (match !== null) {
    const certainty = `The threshold is set so that at most ${oneIn(fpir)} strangers matches anyone.`;
    return notice(
      'good',
      ['This is ', nameOf(match)],
      [`Their enrolled ${handWords(candidates[0].hand)} matches. ${certainty}`],
    );
  }
  if (ambiguous) {
    const advice = 'This hand matches more than one subject, so nobody is named. It may be enrolled under two names.';
    return notice('warn', ['Ambiguous'], [advice]);
  }
  const reason = candidates.length > 0 ? 'This hand matches nobody who is enrolled.' : 'Nobody is enrolled yet.';
  return notice('bad', ['No match'], [reason]);
}

function candidateTable({ candidates, threshold }: Identification): HTMLElement {
  const rows = candidates.map(({ subject, hand, score }) => [
    nameOf(subject),
    sideWords(hand),
    points(score),
    score >= threshold ? html('span', { class: 'badge good' }, 'Passes') : html('span', { class: 'badge' }, 'Too low'),
  ]);
  return table('Nearest candidates', ['Nearest candidates', 'Hand', 'Score', 'Result'], rows);
}

async function identify(image: Blob, status: Status): Promise<Child[]> {
  const result = await post<Identification>('identify', { explain: true, top: CANDIDATES }, image);
  const best = result.candidates.at(0);
  const caption = best ? [nameOf(best.subject), `, enrolled ${handWords(best.hand)}`] : [];
  return [verdict(result, status), ...evidence(result, best?.score, caption), best && candidateTable(result)];
}

export const identifyPage: Page = {
  name: 'identify',
  title: 'Identify',
  purpose: 'Find out whose hand this is, among everyone enrolled.',
  render(context) {
    const outlet = new Outlet(
      emptyState('identify', 'No capture yet', 'Give a capture, and the search starts at once.'),
    );
    const picker = new CapturePicker(context, (image) =>
      outlet.load('Searching…', () => identify(image, context.status)),
    );
    return workbench([picker.element], outlet);
  },
};
