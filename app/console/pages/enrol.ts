import type { Enrolment, HandView, SubjectSummary } from '../../server/schemas/results.js';
import { ApiError, findSubject, post, SUBJECT } from '../api.js';
import { type Capture, CapturePicker } from '../capture-picker.js';
import { button, type Child, choices, div, field, form, html, nameOf, once } from '../dom.js';
import { confirmNewHand, confirmOverride, objectionList, savedNotice, veins, waitingList } from '../enrol-view.js';
import { NameInput } from '../inputs.js';
import { type PageContext, workbench } from '../page.js';
import { emptyState, errorNotice, notice, Outlet } from '../states.js';

const SIDES = { '': 'Not stated', left: 'Left', right: 'Right' };

const RECORD_CHANGED = 'Their record was erased or changed at another desk. Look under Subjects, and start again.';

/** Whose hand the operator says that it is. */
interface Claim {
  readonly subject: string;
  readonly hand: string;
}

/** A hand that has a sample already, and the version of its subject's record at that time. */
interface Series extends Claim {
  readonly version: string;
}

/** What the operator has confirmed after a refusal. */
interface Consent {
  readonly force?: boolean;
  readonly secondHand?: boolean;
  readonly version?: string;
}

/** A usable capture that is not saved yet. */
interface Offer {
  readonly capture: Capture;
  readonly view: HandView;
}

/** Whom another page has sent here. The address does not carry the name, which the browser's history would keep. */
let sent: SubjectSummary | undefined;

export function enrolNext(person: SubjectSummary): void {
  sent = person;
  location.hash = '#/enrol';
}

const isSame = (a: Claim, b?: Claim): boolean => a.subject === b?.subject && a.hand === b.hand;

const waiting = (): HTMLElement =>
  emptyState('enrol', 'No capture yet', 'Its veins and its quality are shown here before anything is saved.');

/**
 * A hand's first capture is looked at, and stored only when the operator saves it. The camera then takes and saves
 * the other presentations by itself, which is safe because the gallery refuses any that shows another hand.
 */
export class EnrolmentDesk {
  readonly element: HTMLElement;
  private readonly outlet = new Outlet(waiting());
  private readonly name = new NameInput();
  private readonly side = html('select', {}, choices(Object.entries(SIDES)));
  private readonly saveButton = html('button', { class: 'primary', disabled: true }, 'Save sample');
  private readonly picker: CapturePicker;
  private readonly waitingList = waitingList((person) => this.pick(person));
  /** Whose record the operator has chosen, instead of typing a name. */
  private picked?: SubjectSummary;
  private offered?: Offer;
  /** Why the last still went unsaved. It is shown beside the next. */
  private dropped?: HTMLElement;
  /** The hand whose further presentations are being taken. */
  private series?: Series;
  /** The series ends at its second refusal in a row, since another person may be at the sensor. */
  private wasRefused = false;

  constructor(private readonly context: PageContext) {
    this.picker = new CapturePicker(context, {
      enrolAt: context.status.minQuality,
      onStart: () => {
        this.offer(undefined);
        this.dropped = undefined;
        this.outlet.show(waiting());
      },
      onCapture: (capture) => this.inspect(capture),
      onStillDropped: (reason) => {
        // The name was meant for that hand, and the next may be anybody's.
        this.forgetClaim();
        this.dropped = notice('warn', 'The last capture was dropped', `${reason} Give the name again.`);
        this.outlet.show(this.dropped);
      },
    });
    this.name.element.addEventListener('input', () => this.waitingList.show(this.name.value));
    const details = form(
      () => this.save(),
      div('field-and-button', field('Subject', this.name.element), field('Hand', this.side)),
      this.saveButton,
    );
    this.element = workbench([this.picker.element, details, this.waitingList.element], this.outlet);
    this.waitingList.show();
    if (sent) this.pick(sent);
    sent = undefined;
  }

  private pick(person: SubjectSummary): void {
    this.picked = person;
    this.name.element.value = person.subject;
    this.side.focus();
  }

  private get claim(): Claim {
    return { subject: this.name.value, hand: this.side.value };
  }

  private set claim({ subject, hand }: Claim) {
    this.name.element.value = subject;
    this.side.value = hand;
  }

  private offer(offer: Offer | undefined): void {
    this.offered = offer;
    if (!offer) this.outlet.takeFocusFrom(this.saveButton);
    this.saveButton.disabled = !offer;
  }

  private continuesSeries({ fromCamera }: Capture): boolean {
    return Boolean(fromCamera) && isSame(this.claim, this.series);
  }

  private inspect(capture: Capture): void {
    this.name.suggest(capture.demo?.subject);
    void this.outlet.load('Extracting the veins…', async () => {
      const view = await post<HandView>('inspect', capture.frames).catch((error) => {
        if (error instanceof ApiError && error.problem.advice && this.resumesAfter(capture, errorNotice(error))) return;
        throw error;
      });
      if (!view || capture !== this.picker.shown) return null;
      if (view.quality < this.context.status.minQuality) {
        const verdict = notice('warn', 'Not clear enough to enrol', view.advice ?? 'Capture it again.');
        return this.resumesAfter(capture, verdict) ? null : [verdict, veins(view)];
      }
      this.offer({ capture, view });
      if (this.continuesSeries(capture)) void this.save();
      const verdict = view.advice
        ? notice('warn', 'Usable, but it could be better', view.advice)
        : notice('good', 'A good capture', 'Nothing is stored until you save it.');
      return [this.dropped, verdict, veins(view)];
    });
  }

  /** In a series, shows a first refusal and waits for the next presentation. False if it does not. */
  private resumesAfter(capture: Capture, refusal: HTMLElement): boolean {
    if (capture !== this.picker.shown || !this.continuesSeries(capture) || this.wasRefused) return false;
    this.wasRefused = true;
    this.picker.useCamera({ anew: true });
    const stop = button({ onclick: () => this.finish(waiting()) }, 'Stop here');
    this.outlet.reveal(refusal, div('row', 'Have them present the same hand again.', stop));
    return true;
  }

  private async save(consent: Consent = {}): Promise<void> {
    const { offered: offer, claim } = this;
    if (!offer || !this.name.element.reportValidity()) return;
    this.offer(undefined);
    this.outlet.busy('Saving…');
    // With the version, a name that was erased or given to somebody else meanwhile is refused.
    const known = [this.series, this.picked].find((record) => record?.subject === claim.subject);
    const { version = known?.version, ...flags } = consent;
    try {
      const query = { ...claim, ...flags };
      const enrolment = await post<Enrolment>(`${SUBJECT}/samples`, offer.capture.frames, { query, version });
      if (offer.capture === this.picker.shown) return this.goOn(enrolment, offer);
      if (isSame(claim, this.claim)) this.forgetClaim();
      this.context.announce(savedNotice(enrolment, this.context.status));
    } catch (error) {
      await this.onRefusal(error, claim, offer, consent);
    }
  }

  private async onRefusal(error: unknown, claim: Claim, offer: Offer, consent: Consent): Promise<void> {
    const { kind, problem }: Partial<ApiError> = error instanceof ApiError ? error : {};
    const isStale = kind === 'precondition-failed';
    const words = isStale ? RECORD_CHANGED : (error as Error).message;
    const namedRefusal = notice('bad', ['Not saved for ', nameOf(claim.subject)], words);
    if (offer.capture !== this.picker.shown) return this.context.announce(namedRefusal);
    if (isStale) return this.finish(namedRefusal);
    if (kind === 'conflict' && this.resumesAfter(offer.capture, namedRefusal)) return;

    this.offer(offer);
    const override =
      problem?.overridable && button({ onclick: once(() => this.override(claim, consent, problem)) }, 'Override…');
    const objections = html('div', {}, objectionList(problem), override);
    const verdict = kind === 'conflict' ? notice('bad', 'Not saved', null, objections) : errorNotice(error);
    this.outlet.reveal(verdict, veins(offer.view));
    if (problem?.reason === 'second-hand') await this.askSecondHand(claim, offer, consent);
  }

  /** No check can tell a subject's other hand from the hand of a second person with that name, so the operator must. */
  private async askSecondHand(claim: Claim, offer: Offer, consent: Consent): Promise<void> {
    const isStillAsked = (): boolean =>
      offer === this.offered && isSame(claim, this.claim) && !this.context.left.aborted;
    const known = await findSubject(claim.subject).catch(() => null);
    if (!known || !isStillAsked() || !(await confirmNewHand(known, claim.hand)) || !isStillAsked()) return;
    await this.save({ ...consent, secondHand: true, version: known.version });
  }

  private async override(refused: Claim, consent: Consent, problem: ApiError['problem']): Promise<void> {
    // A corrected name or side has not been refused, so it gets the checks like any other.
    if (!isSame(refused, this.claim)) return this.save();
    const offer = this.offered;
    if ((await confirmOverride(refused.subject, problem)) && offer === this.offered)
      await this.save({ ...consent, force: true });
  }

  private goOn(enrolment: Enrolment, { capture, view }: Offer): void {
    const series = { subject: enrolment.subject, hand: enrolment.hand ?? '', version: enrolment.version };
    const saved = (action?: Child): Child => [savedNotice(enrolment, this.context.status, action), veins(view)];
    this.wasRefused = false;
    if (capture.fromCamera && !enrolment.wellEnrolled) {
      this.claim = this.series = series;
      this.waitingList.show(series.subject);
      this.picker.useCamera({ anew: true });
      this.outlet.reveal(saved(button({ onclick: () => this.finish(saved()) }, 'Stop here')));
    } else {
      const more = button({ onclick: () => this.continueWith(series) }, 'Add another sample');
      this.finish(saved(!enrolment.wellEnrolled && more));
    }
  }

  private finish(outcome: Child): void {
    this.picker.clear();
    this.forgetClaim();
    this.outlet.reveal(outcome);
  }

  /** A name left in the form would be saved with the next person's hand. */
  private forgetClaim(): void {
    this.claim = { subject: '', hand: '' };
    this.series = this.picked = undefined;
    this.waitingList.show();
  }

  private continueWith(series: Series): void {
    this.claim = this.series = series;
    const words = ['Of the same hand of ', nameOf(series.subject), ', taken away and presented again.'];
    this.outlet.show(emptyState('enrol', 'Now give another capture', words));
    this.picker.element.querySelector('button')?.focus();
  }
}
