import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { createKey } from '../../app/server/api-keys.js';
import { type ServerProcess, startServerProcess, withGalleryAt, withScratchFile } from './server-process.js';
import { type Images, type Keys, type Kind, schedule, Workload } from './workload.js';

const HEALTH_EVERY_MS = 100;
/** Readings of the server's memory in one run, evenly spread over its requests. */
const MEMORY_READINGS = 40;
/** Decisions sent before the clock starts, so that every worker has compiled its hot code. */
const WARM_UP_REQUESTS = 100;

export interface LoadPlan {
  readonly requests: number;
  readonly clients: number;
  readonly workers: number;
  readonly model: string;
}

export interface Measured {
  readonly seconds: number;
  readonly answers: readonly { readonly kind: Kind; readonly status: number; readonly ms: number }[];
  readonly health: readonly { readonly status: number; readonly ms: number }[];
  /** Resident memory in bytes, in the order of the run. */
  readonly memory: readonly number[];
}

export interface LoadResult extends Measured {
  readonly acknowledged: number;
  /** Acknowledged enrolments that the gallery lacks, and acknowledged erasures that it still holds. */
  readonly lost: number;
  readonly unerased: number;
}

async function timed(request: () => Promise<{ status: number }>): Promise<{ status: number; ms: number }> {
  const began = performance.now();
  const { status } = await request();
  return { status, ms: performance.now() - began };
}

async function measure(server: ServerProcess, workload: Workload, keys: Keys, plan: LoadPlan): Promise<Measured> {
  const concurrency = plan.clients;
  await workload.enrolResidents();
  const warmUp = Array<Kind>(Math.min(WARM_UP_REQUESTS, plan.requests)).fill('identify');
  await pMap(warmUp, (kind) => workload.send(kind), { concurrency });

  const memory: number[] = [];
  const health: { status: number; ms: number }[] = [];
  let loading = true;
  const watchHealth = async (): Promise<void> => {
    for (; loading; await sleep(HEALTH_EVERY_MS)) health.push(await timed(() => server.send('GET', '/healthz')));
  };
  const send = async (kind: Kind, index: number): Promise<Measured['answers'][number]> => {
    const answer = await timed(() => workload.send(kind));
    if (index % Math.ceil(plan.requests / MEMORY_READINGS) === 0) {
      const { body } = await server.send('GET', '/metrics', { key: keys.admin });
      memory.push(Number(/^process_resident_memory_bytes (\S+)/m.exec(body)?.[1]));
    }
    return { kind, ...answer };
  };

  const began = performance.now();
  let seconds = 0;
  const load = pMap(schedule(plan.requests), send, { concurrency }).finally(() => {
    seconds = (performance.now() - began) / 1000;
    loading = false;
  });
  const [answers] = await Promise.all([load, watchHealth()]);
  return { seconds, answers, health, memory };
}

/** Loads a new server on a new gallery, and checks the gallery once the server has gone. */
export async function runLoad(plan: LoadPlan, images: Images): Promise<LoadResult> {
  return withScratchFile(async (db) => {
    const keys = await withGalleryAt(db, plan.model, async (gallery) => ({
      admin: (await createKey(gallery, 'admin')).key,
      terminal: (await createKey(gallery, 'terminal')).key,
    }));
    const server = await startServerProcess(db, plan.workers, plan.model);
    const workload = new Workload(server, keys, images);
    const measured = await measure(server, workload, keys, plan).finally(() => server.stop());

    const { subjects } = await withGalleryAt(db, plan.model, (gallery) => gallery.list());
    const present = new Set(subjects.map(({ subject }) => subject));
    const { enrolled, erased } = workload;
    return {
      ...measured,
      acknowledged: enrolled.size,
      lost: [...enrolled].filter((subject) => !erased.has(subject) && !present.has(subject)).length,
      unerased: [...erased].filter((subject) => present.has(subject)).length,
    };
  });
}
