import type { Enrolment, HandView } from '../../server/schemas/results.js';
import { ApiError, post, type Query, SUBJECT } from '../api.js';
import { CapturePicker } from '../capture-picker.js';
import { ask } from '../dialog.js';
import { button, type Child, field, form, html, nameOf } from '../dom.js';
import { oneHand } from '../hand-view.js';
import { NameInput } from '../name-input.js';
import { type Page, type PageContext, workbench } from '../page.js';
import { emptyState, errorNotice, notice, Outlet } from '../states.js';
import { figures, handWords, qualityWords } from '../words.js';

const SIDES = { '': 'Not stated', left: 'Left', right: 'Right' };

const FORCE_WARNING =
  'If this is not their hand, its owner will pass as them. If it is enrolled under another name too, ' +
  'identification will name neither. The audit trail records that the check was overridden.';

function veins(view: HandView): Child[] {
  return [oneHand(view), figures({ 'Capture quality': qualityWords(view.quality), Nodes: String(view.nodes.length) })];
}

function saved({ subject, hand, alreadyStored }: Enrolment, action: Child): HTMLElement {
  return alreadyStored
    ? notice(
        'warn',
        ['Already stored'],
        ['This very image is a sample of ', nameOf(subject), '. Nothing changed.'],
        action,
      )
    : notice(
        'good',
        ['Enrolled ', nameOf(subject)],
        [`Their ${handWords(hand)} is saved. A second sample makes a miss less likely.`],
        action,
      );
}

/** A capture is looked at first, and stored only when the operator saves it. */
class EnrolmentDesk {
  readonly element: HTMLElement;
  private readonly outlet = new Outlet(
    emptyState('enrol', 'No capture yet', 'Its veins and its quality are shown here before anything is saved.'),
  );
  private readonly name = new NameInput();
  private readonly side = html(
    'select',
    {},
    ...Object.entries(SIDES).map(([value, text]) => html('option', { value }, text)),
  );
  private readonly saveButton = html('button', { class: 'primary', disabled: true }, 'Save sample');
  private readonly picker: CapturePicker;
  private image?: Blob;
  /** Set while `image` is usable and not yet saved. */
  private view?: HandView;

  constructor(context: PageContext) {
    this.picker = new CapturePicker(context, (image, demo) => {
      this.name.suggest(demo?.subject);
      this.inspect(image);
    });
    const details = form(
      () => this.save({ subject: this.name.value, hand: this.side.value }),
      html('div', { class: 'field-and-button' }, field('Subject', this.name.element), field('Hand', this.side)),
      this.saveButton,
    );
    this.element = workbench([this.picker.element, details], this.outlet);
  }

  private offer(view: HandView | undefined): void {
    this.view = view;
    this.saveButton.disabled = !view;
  }

  private inspect(image: Blob): void {
    this.image = image;
    this.offer(undefined);
    void this.outlet.load('Extracting the veins…', async () => {
      const view = await post<HandView>('inspect', {}, image);
      if (image === this.image) this.offer(view);
      const verdict = view.advice
        ? notice('warn', ['Usable, but it could be better'], [view.advice])
        : notice('good', ['A good capture'], ['Nothing is stored until you save it.']);
      return [verdict, ...veins(view)];
    });
  }

  private save(query: Query): void {
    const { image, view } = this;
    if (!image || !view) return;
    this.offer(undefined);
    void this.outlet.load('Saving…', async () => {
      try {
        const enrolment = await post<Enrolment>(`${SUBJECT}/samples`, query, image);
        if (image === this.image) this.startAfresh();
        const another = button({ onclick: () => this.continueWith(enrolment) }, 'Add another sample');
        return [saved(enrolment, another), ...veins(view)];
      } catch (error) {
        if (image === this.image) this.offer(view);
        return [this.refusal(error, query), ...veins(view)];
      }
    });
  }

  /** A name left in the form would take the next person's hand for this one's other hand. */
  private startAfresh(): void {
    this.picker.clear();
    this.name.element.value = this.side.value = '';
  }

  private continueWith({ subject, hand }: Enrolment): void {
    this.name.element.value = subject;
    this.side.value = hand ?? '';
    this.outlet.show(emptyState('enrol', 'Now give another capture', 'Of the same hand of ', nameOf(subject), '.'));
    this.picker.element.querySelector('button')?.focus();
  }

  private refusal(error: unknown, query: Query): HTMLElement {
    if (!(error instanceof ApiError) || error.problem.status !== 409) return errorNotice(error);
    const force = async (): Promise<void> => {
      const title = ['Save this as a hand of ', nameOf(String(query.subject)), '?'];
      if (await ask(title, html('p', {}, FORCE_WARNING), 'Save anyway')) this.save({ ...query, force: true });
    };
    const override = error.problem.reason !== 'too-many-samples' && button({ onclick: force }, 'Override…');
    return notice('bad', ['Not saved'], [error.message], override);
  }
}

export const enrolPage: Page = {
  name: 'enrol',
  title: 'Enrol',
  purpose: 'Add a person, or another sample of their hand.',
  render: (context) => new EnrolmentDesk(context).element,
};
