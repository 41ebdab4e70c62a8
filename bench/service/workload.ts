// A seeded mix of requests, as a site with doors and an enrolment desk would send, made of synthetic hands.
import sharp from 'sharp';
import { Random } from '../../src/util/random.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { type Answer, formOf, type Sending, type ServerProcess } from './server-process.js';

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

export type Kind = keyof typeof MIX;

/** People who are enrolled before the load begins. */
const RESIDENTS = 50;
const IMPOSTORS = 10;

export interface Keys {
  readonly admin: string;
  readonly terminal: string;
}

export interface Images {
  readonly residents: readonly { readonly reference: Buffer; readonly probe: Buffer }[];
  readonly impostors: readonly Buffer[];
  readonly newcomers: readonly Buffer[];
  readonly pair: Sending;
  readonly unusable: Buffer;
}

export function schedule(requests: number): Kind[] {
  const hundred = Object.entries(MIX).flatMap(([kind, share]) => Array<Kind>(share).fill(kind as Kind));
  const rounds = Array.from({ length: Math.ceil(requests / hundred.length) }, (_, round) =>
    new Random('service', round).shuffled(hundred),
  );
  return rounds.flat().slice(0, requests);
}

/** Made before the clock starts. */
export async function renderImages(newcomerCount: number): Promise<Images> {
  const hands: Buffer[] = [];
  for (let hand = 0; hand < RESIDENTS + IMPOSTORS + newcomerCount; hand++) hands.push(await syntheticPng(hand, 0));
  const residents = [];
  for (let hand = 0; hand < RESIDENTS; hand++)
    residents.push({ reference: hands[hand], probe: await syntheticPng(hand, 1) });
  return {
    residents,
    impostors: hands.slice(RESIDENTS, RESIDENTS + IMPOSTORS),
    newcomers: hands.slice(RESIDENTS + IMPOSTORS),
    pair: await formOf(Object.entries(residents[0])),
    unusable: await sharp(hands[0]).linear(0).png().toBuffer(),
  };
}

/** Sends requests, and remembers what the server has acknowledged. */
export class Workload {
  readonly enrolled = new Set<string>();
  readonly erased = new Set<string>();
  private readonly erasable: string[] = [];
  private readonly random = new Random('workload');
  private newcomers = 0;

  constructor(
    private readonly server: ServerProcess,
    private readonly keys: Keys,
    private readonly images: Images,
  ) {}

  async enrolResidents(): Promise<void> {
    for (const [index, { reference }] of this.images.residents.entries())
      await this.enrol(`resident-${index}`, reference);
  }

  send(kind: Kind): Promise<Answer> {
    const { server, keys, images, random } = this;
    const resident = random.below(RESIDENTS);
    const atDoor = (path: string, body: Uint8Array): Promise<Answer> =>
      server.send('POST', path, { key: keys.terminal, body });
    const verify = `/v1/subjects/resident-${resident}/verify`;
    const senders: Record<Kind, () => Promise<Answer>> = {
      verify: () => atDoor(verify, images.residents[resident].probe),
      impostor: () => atDoor(verify, random.pick(images.impostors)),
      identify: () => atDoor('/v1/identify', images.residents[resident].probe),
      'non-mated': () => atDoor('/v1/identify', random.pick(images.impostors)),
      unusable: () => atDoor('/v1/identify', images.unusable),
      garbage: () => atDoor('/v1/identify', Buffer.from('not an image')),
      enrol: () => this.enrolNewcomer(),
      erase: () => this.erase(),
      compare: () => server.send('POST', '/v1/compare', { key: keys.admin, ...images.pair }),
      list: () => server.send('GET', '/v1/subjects?limit=50', { key: keys.admin }),
    };
    return senders[kind]();
  }

  private async enrol(subject: string, body: Buffer): Promise<Answer> {
    const answer = await this.server.send('POST', `/v1/subjects/${subject}/samples`, { key: this.keys.admin, body });
    if (answer.status === 201) this.enrolled.add(subject);
    return answer;
  }

  private async enrolNewcomer(): Promise<Answer> {
    const index = this.newcomers++;
    const answer = await this.enrol(`newcomer-${index}`, this.images.newcomers[index]);
    if (answer.status === 201) this.erasable.push(`newcomer-${index}`);
    return answer;
  }

  private async erase(): Promise<Answer> {
    const subject = this.erasable.shift() ?? 'nobody';
    const answer = await this.server.send('DELETE', `/v1/subjects/${subject}`, { key: this.keys.admin });
    if (answer.status === 204) this.erased.add(subject);
    return answer;
  }
}
