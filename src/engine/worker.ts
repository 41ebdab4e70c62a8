import { Piscina } from 'piscina';
import type { Model } from './model-file.js';
import { answer, type Call, outcomeOf } from '../util/threads.js';
import { localRecogniser } from './local.js';

const opening = localRecogniser(Piscina.workerData as Model);
// A model that does not open fails each call with its reason, and not the thread.
opening.catch(() => undefined);

export default (call: Call): unknown => outcomeOf(async () => answer(await opening, call));
