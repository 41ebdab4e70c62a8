import type { Enrolment, HandView } from '../../server/schemas/results.js';
import { ApiError, findSubject, post, SUBJECT } from '../api.js';
import { type Capture, CapturePicker } from '../capture-picker.js';
import { button, type Child, choices, field, form, html, nameOf } from '../dom.js';
import { confirmNewHand, confirmOverride, savedNotice, veins } from '../enrol-view.js';
import { NameInput } from '../name-input.js';
import { type Page, type PageContext, workbench } from '../page.js';
import { emptyState, errorNotice, notice, Outlet } from '../states.js';

const SIDES = { '': 'Not stated', left: 'Left', right: 'Right' };
/** The conflicts that `force` does not lift. */
const FIRM_CONFLICTS = ['too-many-samples'];

/** Whose hand the operator says that it is. */
interface Claim {
  readonly subject: string;
  readonly hand: string;
}

/** A usable capture that is not saved yet. */
interface Offer {
  readonly capture: Capture;
  readonly view: HandView;
}

const isSame = (a: Claim, b?: Claim): boolean => a.subject === b?.subject && a.hand === b.hand;

const waiting = (): HTMLElement =>
  emptyState('enrol', 'No capture yet', 'Its veins and its quality are shown here before anything is saved.');

/**
 * A hand's first capture is looked at, and stored only when the operator saves it. The camera then takes and saves
 * the other presentations by itself, which is safe because the gallery refuses any that shows another hand.
 */
class EnrolmentDesk {
  readonly element: HTMLElement;
  private readonly outlet = new Outlet(waiting());
  private readonly name = new NameInput();
  private readonly side = html('select', {}, ...choices(Object.entries(SIDES)));
  private readonly saveButton = html('button', { class: 'primary', disabled: true }, 'Save sample');
  private readonly picker: CapturePicker;
  private offered?: Offer;
  /** The hand whose further presentations the camera is taking. */
  private series?: Claim;

  constructor(private readonly context: PageContext) {
    this.picker = new CapturePicker(context, {
      enrolAt: context.status.minQuality,
      onStart: () => {
        this.offer(undefined);
        this.outlet.show(waiting());
      },
      onCapture: (capture) => this.inspect(capture),
    });
    const details = form(
      () => this.save(),
      html('div', { class: 'field-and-button' }, field('Subject', this.name.element), field('Hand', this.side)),
      this.saveButton,
    );
    this.element = workbench([this.picker.element, details], this.outlet);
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
    this.saveButton.disabled = !offer;
  }

  private inspect(capture: Capture): void {
    this.name.suggest(capture.demo?.subject);
    void this.outlet.load('Extracting the veins…', async () => {
      const view = await post<HandView>('inspect', {}, capture.frames);
      if (view.quality < this.context.status.minQuality) {
        return [notice('warn', ['Not clear enough to enrol'], [view.advice ?? 'Capture it again.']), ...veins(view)];
      }
      if (capture !== this.picker.shown) return [];
      this.offer({ capture, view });
      if (capture.fromCamera && isSame(this.claim, this.series)) void this.save();
      const verdict = view.advice
        ? notice('warn', ['Usable, but it could be better'], [view.advice])
        : notice('good', ['A good capture'], ['Nothing is stored until you save it.']);
      return [verdict, ...veins(view)];
    });
  }

  private async save(force = false): Promise<void> {
    const { offered: offer, claim } = this;
    if (!offer || !this.name.element.reportValidity()) return;
    this.offer(undefined);
    this.outlet.busy('Saving…');
    const isShown = (): boolean => offer.capture === this.picker.shown;
    const giveBack = (verdict: HTMLElement): void => {
      if (!isShown()) return this.context.announce(verdict);
      this.offer(offer);
      this.outlet.reveal(verdict, ...veins(offer.view));
    };
    try {
      if (!force && !(await this.mayAdd(claim, isShown))) {
        return giveBack(notice('warn', ['Not saved'], ['The name ', nameOf(claim.subject), ' is enrolled already.']));
      }
      const enrolment = await post<Enrolment>(`${SUBJECT}/samples`, { ...claim, force }, offer.capture.frames);
      if (isShown()) return this.goOn(enrolment, offer);
      if (isSame(claim, this.claim)) this.forgetClaim();
      this.context.announce(savedNotice(enrolment, this.context.status));
    } catch (error) {
      giveBack(this.refusal(error, claim, isShown()));
    }
  }

  /** No check can tell a subject's other hand from the hand of a second person with that name, so the operator must. */
  private async mayAdd({ subject, hand }: Claim, isShown: () => boolean): Promise<boolean> {
    const known = hand === '' ? null : await findSubject(subject);
    if (!known || known.hands.some((enrolled) => enrolled.hand === hand)) return true;
    return isShown() && confirmNewHand(known, hand);
  }

  private goOn(enrolment: Enrolment, { capture, view }: Offer): void {
    const claim = { subject: enrolment.subject, hand: enrolment.hand ?? '' };
    let action: Child;
    if (capture.fromCamera && !enrolment.wellEnrolled) {
      this.claim = this.series = claim;
      this.picker.useCamera(true);
      action = button(
        { onclick: () => this.finish(savedNotice(enrolment, this.context.status), ...veins(view)) },
        'Stop here',
      );
      this.outlet.reveal(savedNotice(enrolment, this.context.status, action), ...veins(view));
    } else {
      action = !enrolment.wellEnrolled && button({ onclick: () => this.continueWith(claim) }, 'Add another sample');
      this.finish(savedNotice(enrolment, this.context.status, action), ...veins(view));
    }
  }

  private finish(...outcome: Child[]): void {
    this.picker.clear();
    this.forgetClaim();
    this.outlet.reveal(...outcome);
  }

  /** A name left in the form would be saved with the next person's hand. */
  private forgetClaim(): void {
    this.claim = { subject: '', hand: '' };
    this.series = undefined;
  }

  private continueWith(claim: Claim): void {
    this.claim = claim;
    const words = ['Of the same hand of ', nameOf(claim.subject), ', taken away and presented again.'];
    this.outlet.show(emptyState('enrol', 'Now give another capture', ...words));
    this.picker.element.querySelector('button')?.focus();
  }

  private refusal(error: unknown, refused: Claim, isShown: boolean): HTMLElement {
    if (!isShown) return notice('bad', ['Not saved for ', nameOf(refused.subject)], [(error as Error).message]);
    if (!(error instanceof ApiError) || error.problem.status !== 409) return errorNotice(error);
    const override = async (): Promise<void> => {
      // A corrected name or side has not been refused, so it gets the checks like any other.
      if (!isSame(refused, this.claim)) return this.save();
      const offer = this.offered;
      if ((await confirmOverride(refused.subject)) && offer === this.offered) await this.save(true);
    };
    const action = !FIRM_CONFLICTS.includes(error.problem.reason ?? '') && button({ onclick: override }, 'Override…');
    return notice('bad', ['Not saved'], [error.message], action);
  }
}

export const enrolPage: Page = {
  name: 'enrol',
  title: 'Enrol',
  purpose: 'Add a person, or another sample of their hand. A hand is well enrolled after three presentations.',
  render: (context) => new EnrolmentDesk(context).element,
};
