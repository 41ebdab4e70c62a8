// Keeps keys and passwords out of messages and of the programs that the terminal starts.

/** This process's environment without our own variables, which hold keys and passwords. */
export function childEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('VEINGRAPH_')));
}

/** Cuts the login and the query, where cameras also take passwords, from each address in a text. */
export function withoutLogins(text: string): string {
  return text.replace(/(:\/\/)\S*@/g, '$1').replace(/(:\/\/[^\s?]*)\?\S*[^\s:]/g, '$1');
}
