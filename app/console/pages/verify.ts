import type { Status, Verification } from '../../server/schemas/results.js';
import { ApiError, SUBJECT } from '../api.js';
import { type Capture, CapturePicker } from '../capture-picker.js';
import { askDecision, barred, grounds } from '../decision-view.js';
import { type Child, div, field, form, html, nameOf } from '../dom.js';
import { NameInput } from '../inputs.js';
import { type PageContext, workbench } from '../page.js';
import { emptyState, LIFT_A_LOCK, notice, Outlet } from '../states.js';
import { handWords, oneIn, timeOf } from '../words.js';

/** After this, whoever gave the name may have left, and must not be charged with the next person's hand. */
const CLAIM_VALID_MS = 30_000;

const waiting = (): HTMLElement => emptyState('verify', 'No decision yet', 'Give a name and a new capture.');

async function verify(name: string, capture: Capture, { fmr }: Status): Promise<Child> {
  const result = await askDecision<Verification>(`${SUBJECT}/verify`, { subject: name }, capture);
  const { match, subject, hand, score, reason, advice, lockedUntil } = result;
  const certainty = `The threshold is set so that at most ${oneIn(fmr)} other hands passes.`;
  const verdict = match
    ? notice('good', ['This is ', nameOf(subject)], `Their enrolled ${handWords(hand)} matches. ${certainty}`)
    : notice('bad', 'No match', ['This is not a hand that ', nameOf(subject), ' has enrolled.']);
  return [
    reason ? barred(reason, advice, subject) : verdict,
    lockedUntil &&
      notice('warn', [nameOf(subject), ' is now locked'], ['Until ', timeOf(lockedUntil), `. ${LIFT_A_LOCK}`]),
    grounds(result, score, [nameOf(subject), `, enrolled ${handWords(hand)}`]),
  ];
}

/**
 * A name and a capture each serve one decision. The camera captures only once the operator has confirmed the name, and
 * its capture is sent at once or never, so a verdict is always about whoever is at the sensor.
 */
export class VerificationDesk {
  readonly element: HTMLElement;
  private readonly outlet = new Outlet(waiting());
  private readonly name = new NameInput();
  private readonly picker: CapturePicker;
  private readonly used = new WeakSet<Capture>();
  /** The name has been typed since the last decision, so starting a capture confirms it. */
  private isNameNew = false;
  private confirmedAt = -Infinity;

  constructor(private readonly context: PageContext) {
    this.picker = new CapturePicker(context, {
      onStart: () => {
        this.outlet.show(waiting());
        if (this.isNameNew) this.confirm();
      },
      waitingFor: () => (this.isConfirmed ? undefined : 'Give the name, and press Verify.'),
      notBefore: () => this.confirmedAt,
      onCapture: (capture) => this.take(capture),
      onCameraStopped: () => this.outlet.show(waiting()),
    });
    this.name.element.addEventListener('input', () => {
      this.isNameNew = true;
      this.confirmedAt = -Infinity;
      // A verdict must not stay beside a name that it is not about.
      this.outlet.show(waiting());
      const { shown } = this.picker;
      if (shown && !shown.fromCamera && this.used.has(shown)) this.picker.clear();
    });
    const submit = html('button', { class: 'primary' }, 'Verify');
    const fields = div('field-and-button', field('Subject', this.name.element), submit);
    this.element = workbench([form(() => this.onVerify(), fields), this.picker.element], this.outlet);
  }

  private get isConfirmed(): boolean {
    return this.name.value !== '' && performance.now() - this.confirmedAt < CLAIM_VALID_MS;
  }

  private confirm(): void {
    this.isNameNew = false;
    this.confirmedAt = performance.now();
  }

  private onVerify(): void {
    if (this.outlet.isBusy) return;
    this.confirm();
    const { shown, isLive } = this.picker;
    if (shown && !this.used.has(shown)) return this.decide(shown);
    if (shown?.fromCamera) return this.picker.useCamera();
    if (!isLive) this.picker.clear();
    const prompt = emptyState('verify', isLive ? 'Waiting for the hand' : 'Now give a capture', 'Both are needed.');
    this.outlet.show(prompt);
    const lapsed = emptyState('verify', 'No hand came', 'Check the name, and press Verify again.');
    setTimeout(() => prompt.isConnected && this.outlet.show(lapsed), CLAIM_VALID_MS);
  }

  private take(capture: Capture): void {
    if (this.name.suggest(capture.demo?.subject)) this.confirm();
    if (this.isConfirmed) return this.decide(capture);
    // A camera's capture is not kept for a name that comes later.
    if (capture.fromCamera) this.used.add(capture);
    this.outlet.show(
      emptyState('verify', this.name.value ? 'Check the name' : 'Now give the name', 'Then press Verify.'),
    );
    this.name.element.focus();
  }

  private decide(capture: Capture): void {
    const subject = this.name.value;
    this.confirmedAt = -Infinity;
    this.used.add(capture);
    const task = (): Promise<Child> =>
      verify(subject, capture, this.context.status).catch((error) => {
        // A mistyped name decided nothing, so a file may be used again.
        if (error instanceof ApiError && error.kind === 'not-found' && !capture.fromCamera) this.used.delete(capture);
        throw error;
      });
    void this.outlet.load('Comparing…', task, capture.fromCamera ? () => this.onVerify() : undefined);
  }
}
