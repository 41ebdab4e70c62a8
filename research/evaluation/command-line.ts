/** The options that decide the figures. */
const FLAGS = [
  'references',
  'probes',
  'pairs',
  'protocol',
  'trainShare',
  'layout',
  'pattern',
  'model',
  'method',
  'seed',
] as const;

const quoted = (word: string): string => (/^[\w./:@%+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The shell command that repeats an evaluation, also one that came through the library. */
export function commandLineOf(
  options: { dataset?: string } & { [Name in (typeof FLAGS)[number]]?: string | number },
): string {
  const flags = FLAGS.flatMap((name) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return options[name] === undefined ? [] : [flag, String(options[name])];
  });
  return ['veingraph', 'evaluate', ...(options.dataset ? [options.dataset] : []), ...flags].map(quoted).join(' ');
}
