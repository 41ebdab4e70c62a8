import { type DestinationStream, pino, stdTimeFunctions } from 'pino';
import type { Gallery } from '../../gallery/gallery.js';
import { createApp } from './app.js';
import { AttemptLimits } from './attempt-limits.js';
import { Loans } from './loans.js';
import { ServerMetrics } from './metrics.js';
import { WorkQueue } from './queue.js';
import { guideCounter } from './routes/images.js';
import type { DemoHand } from './service.js';
import type { ServerSettings } from './settings.js';
import { listen, type Listener, planTransport } from './transport.js';

/** While one request waits for the store, another keeps its worker busy. */
const REQUESTS_PER_WORKER = 2;
/** Past this much unread log, lines are dropped: a stalled reader of the log must not stop the doors. */
const LOG_BUFFER_BYTES = 2 ** 22;

interface ServerExtras {
  readonly demo?: readonly DemoHand[];
  /** Standard error unless given. */
  readonly log?: DestinationStream;
}

/** Unlike pino's own destination, this never waits for its reader, not even at exit. */
function standardError(): DestinationStream {
  const { stderr } = process;
  stderr.on('error', () => undefined);
  return { write: (line) => stderr.writableLength < LOG_BUFFER_BYTES && stderr.write(line) };
}

/** Serves a gallery until `close`, which leaves the gallery open. */
export async function startServer(
  gallery: Gallery,
  settings: ServerSettings,
  extras: ServerExtras = {},
): Promise<Listener> {
  const transport = await planTransport(settings);
  await gallery.warmUp();
  const recogniser = await gallery.recogniser();
  const logger = pino(
    { level: settings.logLevel, timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    extras.log ?? standardError(),
  );
  const clockFault = await gallery.clockFault();
  if (clockFault) logger.warn(clockFault.message);
  const queue = new WorkQueue(REQUESTS_PER_WORKER * recogniser.threads, settings.queue);
  const limits = new AttemptLimits(gallery, settings);
  const loans = new Loans(gallery);
  const metrics = new ServerMetrics(queue, gallery.doors);
  const countGuide = guideCounter();
  const service = { gallery, recogniser, settings, limits, loans, queue, metrics, countGuide, demo: extras.demo };
  const { app, settled } = createApp(service, logger);
  const listener = await listen(transport, app);
  return {
    url: listener.url,
    async close() {
      logger.info('stopping');
      await Promise.all([loans.close(), listener.close()]);
      await settled();
      // One may have begun meanwhile.
      await loans.close();
    },
  };
}
