import type { Identification, Status } from '../../server/schemas/results.js';
import { scoreText } from '../../shared/display.js';
import { codeWords, handWords, oneIn, sideWords } from '../words.js';
import { type Capture, CapturePicker } from '../capture-picker.js';
import { askDecision, barred, grounds } from '../decision-view.js';
import { type Child, nameOf, table } from '../dom.js';
import { type PageContext, workbench } from '../page.js';
import { badge, emptyState, notice, Outlet } from '../states.js';

const CANDIDATES = 3;

function verdict({ match, ambiguous, candidates, reason, advice }: Identification, { fpir }: Status): HTMLElement {
  if (reason) return barred(reason, advice, candidates.at(0)?.subject);
  if (match !== null) {
    const certainty = `The threshold is set so that at most ${oneIn(fpir)} searches for someone who is not enrolled finds a match.`;
    const words = `Their enrolled ${handWords(candidates[0].hand)} matches. ${certainty}`;
    return notice('good', ['This is ', nameOf(match)], words);
  }
  if (ambiguous) {
    const advice = 'This hand matches more than one subject, so nobody is named. It may be enrolled under two names.';
    return notice('warn', 'Ambiguous', advice);
  }
  const words = candidates.length > 0 ? 'This hand matches nobody who is enrolled.' : 'Nobody is enrolled yet.';
  return notice('bad', 'No match', words);
}

function candidateTable({ candidates, threshold }: Identification): HTMLElement {
  const rows = candidates.map(({ subject, hand, score, status }) => [
    nameOf(subject),
    sideWords(hand),
    scoreText(score, threshold),
    score < threshold
      ? badge(undefined, 'Too low')
      : status
        ? badge('bad', codeWords(status))
        : badge('good', 'Passes'),
  ]);
  return table('Nearest candidates', ['Nearest candidates', 'Hand', 'Score', 'Result'], rows);
}

async function identify(capture: Capture, status: Status): Promise<Child> {
  const result = await askDecision<Identification>('identify', { top: CANDIDATES }, capture);
  const best = result.candidates.at(0);
  const caption = best && [nameOf(best.subject), `, enrolled ${handWords(best.hand)}`];
  return [verdict(result, status), grounds(result, best?.score, caption), best && candidateTable(result)];
}

export function identifyPage(context: PageContext): Child {
  const waiting = (): HTMLElement =>
    emptyState('identify', 'No capture yet', 'Give a capture, and the search starts at once.');
  const outlet = new Outlet(waiting());
  const picker: CapturePicker = new CapturePicker(context, {
    onStart: () => outlet.show(waiting()),
    onCapture(capture) {
      // Somebody else may be at the sensor by the time of a second try.
      const retry = capture.fromCamera ? () => picker.useCamera() : undefined;
      void outlet.load('Searching…', () => identify(capture, context.status), retry);
    },
  });
  return workbench(picker.element, outlet);
}
