// A seeded mix of requests, as a site with doors and an enrolment desk would send, made of synthetic hands.
import pMap from 'p-map';
import sharp from 'sharp';
import { Random } from '../../research/random.js';
import { syntheticPng } from '../../research/synthetic/capture.js';

/** How many of every hundred requests are of each kind. */
const MIX = {
  verify: 30,
  impostor: 5,
  identify: 30,
  'non-mated': 5,
  enrol: 8,
  erase: 2,
  compare: 5,
  list: 10,
  unusable: 3,
  garbage: 2,
};

type Kind = keyof typeof MIX;

/** People who are enrolled before the load begins. */
const RESIDENTS = 50;
const IMPOSTORS = 10;

export function schedule(requests: number): Kind[] {
  const hundred = Object.entries(MIX).flatMap(([kind, share]) => Array<Kind>(share).fill(kind as Kind));
  const rounds = Array.from({ length: Math.ceil(requests / hundred.length) }, (_, round) =>
    new Random('service', round).shuffled(hundred),
  );
  return rounds.flat().slice(0, requests);
}

interface Workload {
  /** Resolves with the status. */
  send(kind: Kind | 'health'): Promise<number>;
  /** What the server has acknowledged. */
  readonly enrolled: Set<string>;
  readonly erased: Set<string>;
}

/** Draws the hands that `kinds` need, and enrols the residents. */
export async function workload(
  url: string,
  keys: Record<'admin' | 'terminal', string>,
  kinds: Kind[],
): Promise<Workload> {
  const draw = (first: number, count: number, capture = 0): Promise<Blob[]> =>
    pMap(Array(count), async (_, k) => new Blob([(await syntheticPng(first + k, capture)) as BlobPart]), {
      concurrency: 1,
    });
  const references = await draw(0, RESIDENTS);
  const probes = await draw(0, RESIDENTS, 1);
  const impostors = await draw(RESIDENTS, IMPOSTORS);
  const newcomers = await draw(RESIDENTS + IMPOSTORS, kinds.filter((kind) => kind === 'enrol').length);
  const dark = (await sharp(await syntheticPng(0, 0))
    .linear(0)
    .png()
    .toBuffer()) as BodyInit;
  const pair = new FormData();
  pair.append('probe', probes[0]);
  pair.append('reference', references[0]);

  async function request(role: keyof typeof keys, method: string, path: string, body?: BodyInit): Promise<number> {
    const response = await fetch(url + path, { method, body, headers: { authorization: `Bearer ${keys[role]}` } });
    await response.arrayBuffer();
    return response.status;
  }
  const enrolled = new Set<string>();
  const erased = new Set<string>();
  async function enrol(subject: string, image?: Blob): Promise<number> {
    const status = await request('admin', 'POST', `/v1/subjects/${subject}/samples`, image);
    if (status === 201) enrolled.add(subject);
    return status;
  }
  async function eraseNewcomer(): Promise<number> {
    const subject = [...enrolled].find((name) => name.startsWith('newcomer') && !erased.has(name)) ?? 'nobody';
    const status = await request('admin', 'DELETE', `/v1/subjects/${subject}`);
    if (status === 204) erased.add(subject);
    return status;
  }
  for (const [index, image] of references.entries()) await enrol(`resident-${index}`, image);

  const random = new Random('workload');
  const identify = (image: BodyInit): Promise<number> => request('terminal', 'POST', '/v1/identify', image);
  const verify = (resident: number, image = probes[resident]): Promise<number> =>
    request('terminal', 'POST', `/v1/subjects/resident-${resident}/verify`, image);
  const senders = {
    verify: () => verify(random.below(RESIDENTS)),
    impostor: () => verify(random.below(RESIDENTS), random.pick(impostors)),
    identify: () => identify(random.pick(probes)),
    'non-mated': () => identify(random.pick(impostors)),
    unusable: () => identify(dark),
    garbage: () => identify('not an image'),
    enrol: () => enrol(`newcomer-${newcomers.length}`, newcomers.pop()),
    erase: eraseNewcomer,
    compare: () => request('admin', 'POST', '/v1/compare', pair),
    list: () => request('admin', 'GET', '/v1/subjects?limit=50'),
    health: () => request('admin', 'GET', '/healthz'),
  };
  return { send: (kind) => senders[kind](), enrolled, erased };
}
