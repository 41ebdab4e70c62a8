/** The recogniser's calls as a thread's tasks. */
import { Piscina } from 'piscina';
import { task } from '../util/threads.js';
import { localRecogniser } from './local.js';
import type { Model } from './model-file.js';
import type { Recogniser } from './types.js';

const opening = localRecogniser(Piscina.workerData as Model);
// A model that does not open fails each call with its reason, and not the thread.
opening.catch(() => undefined);

type Inputs<Name extends Exclude<keyof Recogniser, 'model' | 'scale' | 'threads'>> = Parameters<Recogniser[Name]>;

export const extract = task(async (...inputs: Inputs<'extract'>) => (await opening).extract(...inputs));
export const capture = task(async (...inputs: Inputs<'capture'>) => (await opening).capture(...inputs));
export const guide = task(async (...inputs: Inputs<'guide'>) => (await opening).guide(...inputs));
export const restore = task(async (...inputs: Inputs<'restore'>) => (await opening).restore(...inputs));
export const fuse = task(async (...inputs: Inputs<'fuse'>) => (await opening).fuse(...inputs));
export const rank = task(async (...inputs: Inputs<'rank'>) => (await opening).rank(...inputs));
export const compare = task(async (...inputs: Inputs<'compare'>) => (await opening).compare(...inputs));
