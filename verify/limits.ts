/** Hands that the full matcher sees in one search. Together they cost about twice an extraction. */
export const SHORTLIST_HANDS = 20;

/** Candidates that a search returns: by default, and at most, since each costs a full comparison. */
export const DEFAULT_TOP = 5;
export const MAX_TOP = 250;
