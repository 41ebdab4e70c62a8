// How users' text and scores are shown, alike on the command line and in the console, which loads this file too.

/** Joiners and variation selectors spell Persian, Indic and other scripts and emoji, where they change what is drawn. */
const SPELLING = String.raw`(?<=[^\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\p{ASCII}])[\u200c\u200d\p{VS}]`;
/** Controls, bidirectional and invisible characters, and white space that passes for a plain space. */
const UNSEEN = String.raw`[\p{Cc}\p{Bidi_Control}\p{Default_Ignorable_Code_Point}\p{White_Space}]`;
const HIDDEN = new RegExp(String.raw`(?![ \n\u3000]|${SPELLING})${UNSEEN}`, 'gu');

/** Rewrites each character that could drive a terminal, reorder a line, or make two names look the same. */
export function replaceHidden(text: string, escape: (character: string) => string): string {
  return text.replace(HIDDEN, escape);
}

/** Shows hidden characters as escapes, such as `\x1b` and `\u202e`. Line breaks stay. */
export function printable(text: string): string {
  return replaceHidden(text, (character) => {
    const hex = (character.codePointAt(0) as number).toString(16);
    if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
    return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\u{${hex}}`;
  });
}

/** For a name or a path, which must not pose as a further line either. */
export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** To one decimal, like `threshold.toFixed(1)`, but a score that fails never reads as equal to the threshold. */
export function scoreText(score: number, threshold: number): string {
  const text = score.toFixed(1);
  return score < threshold && text === threshold.toFixed(1) ? (Number(text) - 0.1).toFixed(1) : text;
}

export function scoreAndThreshold(score: number, threshold: number): string {
  return `score ${scoreText(score, threshold)}, threshold ${threshold.toFixed(1)}`;
}
