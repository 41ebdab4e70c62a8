// Decisions from a veingraph server. Only bursts are sent, and only an answer of exactly the right form is a match.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { DoorReport } from '../../gallery/door-report.js';
import type { Frame } from '../shared/frames.js';
import { type Answer, answerFor, type Claim, type Decider, KeyRefusedError, type Orders } from './decider.js';
import { failure, formOf, imageOf, parsed, type Reply, type ServerClient } from './server-client.js';

const identification = z.object({ match: z.string().min(1).nullable(), reason: z.string().optional() });
const verification = z.object({ match: z.boolean(), subject: z.string().optional() });
const unusable = z.object({ reason: z.string(), advice: z.string() });
const lock = z.object({ retryAfter: z.number().positive(), locked: z.string().optional() });
const orders = z.object({ loan: z.uuid().nullable(), wrongClock: z.string().optional() });
const lent = z.object({ reason: z.literal('lent') });
const refusal = z.object({ type: z.string().startsWith('urn:veingraph:'), detail: z.string() });
/** Only an admin key is told the threshold. */
const forAnAdmin = z.object({ threshold: z.number() });

/** A lent camera's frames are enrolled, so they lose next to nothing. */
const LENT_QUALITY = 95;

const NEEDS_TERMINAL_KEY =
  'A door needs a terminal key, and never an admin key, with which a thief could enrol anyone. ' +
  'Make one with "veingraph keys create --role terminal".';

function refuseKey(reply: Reply): Reply {
  const detail = [401, 403].includes(reply.status) && refusal.safeParse(reply.body).data?.detail;
  if (detail) throw new KeyRefusedError(`The server refuses the key. ${detail} ${NEEDS_TERMINAL_KEY}`);
  if (forAnAdmin.safeParse(reply.body).success) throw new KeyRefusedError(NEEDS_TERMINAL_KEY);
  return reply;
}

export class ServerDecider implements Decider {
  private readonly sender = randomUUID();

  constructor(private readonly server: ServerClient) {}

  async decide(burst: readonly Frame[], { card, visit }: Claim, signal: AbortSignal): Promise<Answer> {
    // The name goes in the query, because a path cannot carry "." or "..".
    const query = new URLSearchParams({ visit, ...(card !== undefined && { subject: card }) });
    const path = card === undefined ? 'v1/identify' : 'v1/subjects/-/verify';
    const reply = refuseKey(await this.server.post(`${path}?${query}`, await formOf(burst), signal));
    if (reply.status === 409 && parsed(lent, reply)) return { is: 'lent' };
    if (reply.status === 422) return { is: 'unusable', ...parsed(unusable, reply) };
    if (reply.status === 429) {
      const { retryAfter, locked } = parsed(lock, reply);
      return { is: 'locked', what: locked === 'subject' ? 'card' : 'terminal', retryAfter };
    }
    if (reply.status !== 200) throw failure(reply);
    if (card === undefined) {
      const { match, reason } = parsed(identification, reply);
      return answerFor(match, reason);
    }
    const { match, subject = card } = parsed(verification, reply);
    return answerFor(match && subject);
  }

  async checkHealth(report: DoorReport, signal: AbortSignal): Promise<Orders> {
    const reply = refuseKey(await this.server.post('v1/health', { body: JSON.stringify(report) }, signal));
    if (reply.status === 404) throw new Error('The server answered 404. Check its address, and upgrade it first.');
    if (reply.status !== 200) throw failure(reply);
    const { loan, wrongClock } = parsed(orders, reply);
    return { wrongClock, lend: loan === null ? undefined : (frame, given) => this.lend(loan, frame, given) };
  }

  private async lend(loan: string, frame: Frame, signal: AbortSignal): Promise<void> {
    const body = await imageOf(frame).jpeg({ quality: LENT_QUALITY }).toBuffer();
    const reply = await this.server.post(`v1/loans/${loan}/frame?sender=${this.sender}`, { body }, signal);
    // A busy server has dropped only this frame.
    if (reply.status !== 204 && reply.status !== 503) throw failure(reply);
  }
}
