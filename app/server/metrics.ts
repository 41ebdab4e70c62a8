import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { WorkQueue } from './queue.js';

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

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

  readonly decisions = new Counter({
    name: 'veingraph_decisions_total',
    help: 'Verifications and identifications answered.',
    labelNames: ['operation', 'outcome'],
    registers: [this.registry],
  });

  constructor(queue: WorkQueue) {
    collectDefaultMetrics({ register: this.registry });
    // A series that first appears at 1 hides that increase from Prometheus.
    for (const operation of ['verify', 'identify']) {
      for (const outcome of ['match', 'no-match']) this.decisions.inc({ operation, outcome }, 0);
    }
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
}
