/** How much each stage of a search keeps, and other limits that the command line shows before it loads the gallery. */

/** Stage 1: the references that the index hands on. A gallery with no more hands than this needs no index. */
export const INDEX_REFERENCES = 300;

/** A poorer probe's embedding strays further from its hand's, so a search for it takes a longer list. */
const POOR_PROBE = { quality: 50, references: 1200 };

export const listLengthFor = ({ quality }: { readonly quality: number }): number =>
  quality < POOR_PROBE.quality ? POOR_PROBE.references : INDEX_REFERENCES;

/** Stage 3 compares down the ranking until this many in a row have not come near the threshold. */
export const CONFIRMED_BEYOND = 4;

/** A hand comes near if it is within this many points of the threshold: some 30 times its false match rate. */
export const NEAR_THRESHOLD = 15;

/** A hand this far above the threshold is convincing: an impostor gets there 100 times less often than they pass. */
export const CONVINCING_MARGIN = 20;

/** Until a hand is convincing, stage 3 goes on to this many, so that a look-alike who just passes hides no owner. */
export const SHORTLIST_HANDS = 20;

/** A verification compares the subject's best-ranked references, so its time does not tell how many they have. */
export const VERIFIED_REFERENCES = 4;

/** Candidates that a search returns: by default, and at most, since each costs a full comparison. */
export const DEFAULT_TOP = 5;
export const MAX_TOP = 250;

/** A hand is well enrolled once this many separate presentations of it are fused. */
export const WELL_ENROLLED_SAMPLES = 3;
