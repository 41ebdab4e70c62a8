/** Called by long jobs as they advance through a named stage. */
export type Progress = (stage: string, done: number, total: number) => void;
