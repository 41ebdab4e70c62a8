import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { type Metrics, METRICS_FORMAT, type SystemMetrics } from './metrics.js';
import { METRICS_FILE } from './output.js';

/**
 * What `evaluate` wrote beside this score file, if that is unchanged since. It knows what scores cannot tell:
 * the model, whether it was trained on these images, their conditions, and the searches through the index.
 */
export async function findEarlierRun(scoreFile: string, sha256: string): Promise<SystemMetrics | undefined> {
  // A file of this name may be any tool's.
  const metrics = await readFile(path.join(path.dirname(scoreFile), METRICS_FILE), 'utf8')
    .then((text) => JSON.parse(text) as Partial<Metrics> | null)
    .catch(() => null);
  if (metrics?.formatVersion !== METRICS_FORMAT) return undefined;
  return (metrics.systems ?? [metrics as Metrics]).find((system) => system.run && system.scoreFile.sha256 === sha256);
}
