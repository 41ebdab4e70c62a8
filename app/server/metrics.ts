import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Doors } from '../../gallery/doors.js';
import { within } from '../terminal/time.js';
import type { WorkQueue } from './queue.js';
import type { Caller } from './api-keys.js';

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** The other metrics are wanted most when the store hangs. */
const DOORS_PATIENCE_MS = 1000;

const doorLabel = ({ id, label }: Pick<Caller, 'id' | 'label'>): { door: string } => ({ door: label ?? id });

/** This process's Prometheus metrics. Labels come from fixed sets, never from a request's own text. */
export class ServerMetrics {
  readonly registry = new Registry();

  readonly requests = new Histogram({
    name: 'veingraph_http_request_duration_seconds',
    help: 'Time from the start of a request to the end of its answer.',
    labelNames: ['method', 'route', 'status'],
    buckets: SECONDS,
    registers: [this.registry],
  });

  private readonly decisions = new Counter({
    name: 'veingraph_decisions_total',
    help: 'Verifications and identifications answered.',
    labelNames: ['operation', 'outcome', 'door'],
    registers: [this.registry],
  });

  constructor(queue: WorkQueue, doors: Doors) {
    collectDefaultMetrics({ register: this.registry });
    this.expectDoor();
    new Gauge({
      name: 'veingraph_door_up',
      help: 'For each door that has ever reported, 1 while it is heard and has no fault.',
      labelNames: ['door'],
      registers: [this.registry],
      async collect() {
        const states = await within(DOORS_PATIENCE_MS, () => doors.states()).catch(() => []);
        this.reset();
        for (const door of states) if (door.lastHeard) this.set(doorLabel(door), Number(door.status === 'online'));
      },
    });
    new Gauge({
      name: 'veingraph_queue_requests',
      help: 'Requests with images in the queue.',
      labelNames: ['state'],
      registers: [this.registry],
      collect() {
        this.set({ state: 'running' }, queue.running);
        this.set({ state: 'waiting' }, queue.waiting);
      },
    });
  }

  /** Starts a door's series at 0, since one that first appears at 1 hides that increase from Prometheus. */
  expectDoor(caller?: Caller): void {
    for (const operation of ['verify', 'identify']) {
      for (const outcome of ['match', 'no-match']) {
        this.decisions.inc({ operation, outcome, ...(caller && doorLabel(caller)) }, 0);
      }
    }
  }

  /** An admin's decisions have no door. */
  countDecision(caller: Caller, operation: string, matched: boolean): void {
    const door = caller.role === 'terminal' && doorLabel(caller);
    this.decisions.inc({ operation, outcome: matched ? 'match' : 'no-match', ...door });
  }
}
