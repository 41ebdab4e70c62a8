// Keeps keys and passwords out of messages and of the programs that the terminal starts.

const SECRET_VARIABLE = /^(VEINGRAPH_|PG\w*PASSWORD$)/;

/** This process's environment without the variables that hold its keys and passwords. */
export function childEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !SECRET_VARIABLE.test(name)));
}

/** After a further "@", what looked like the host may have been the start of a login. */
const HOST = /^(?:[^/?#]*@)?((?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?)(?:[/?#][^@]*)?$/i;

/** The scheme and the host alone: cameras take passwords in the login, the path and the query. */
export function publicPart(address: string): string {
  const [scheme, rest] = address.split(/:\/\/(.*)/s);
  return `${scheme}://${HOST.exec(rest)?.[1] ?? '…'}`;
}

/** Another program's message, cut at its first address, since nothing tells where an address with spaces ends. */
export function withoutAddresses(line: string): string {
  return line.replace(/:\/\/.*/s, '://…');
}
