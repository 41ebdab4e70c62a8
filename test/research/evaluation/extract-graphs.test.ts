import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { mean } from 'simple-statistics';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { extractGraphs } from '../../../research/evaluation/extract-graphs.js';
import { pictureStems } from '../../../research/evaluation/extract-pictures.js';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';
import { largestGap } from '../../support/network.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();
const hasPython = spawnSync('python3', ['--version']).status === 0;
let recogniser, folder;

const recordsIn = (file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

async function extract(sources, options = {}) {
  const out = path.join(scratch(), 'graphs.jsonl');
  return extractGraphs({ sources: sources.map((name) => path.join(folder, name)), out, recogniser, ...options });
}

beforeAll(async () => {
  recogniser = await openRecogniser();
  const manifest = 'path,subject,hand\nhand.png,Zoë,left\ncut.png,Zoë,right\n';
  folder = writeTree(scratch(), { 'hand.png': await syntheticPng(1, 1), 'cut.png': '', 'all.csv': manifest });
});
afterAll(() => recogniser.close());

describe('extract', () => {
  it("writes the engine's graph and embedding, and a line for each refusal, for the owner alone", async () => {
    const out = path.join(scratch(), 'graphs.jsonl');
    const result = await veingraph(['extract', path.join(folder, 'all.csv'), '--out', out, '--workers', '1', '--json']);
    expect(result.code).toBe(2);
    expect(result.json()).toMatchObject({ images: 2, refused: [{ key: 'cut.png', reason: 'unreadable' }] });
    expect(statSync(out).mode & 0o077).toBe(0);

    const [found, refused] = recordsIn(out);
    const { embedding, graph, features, modelId } = (await recogniser.extract(path.join(folder, 'hand.png'))).template;
    expect(found).toMatchObject({ key: 'hand.png', subject: 'Zoë', hand: 'left', model: modelId });
    expect(largestGap(found.embedding, embedding)).toBeLessThan(1e-6);
    expect(
      largestGap(
        found.graph.positions.map(([, y]) => y),
        graph.y,
      ),
    ).toBeLessThan(1e-3);
    expect([found.graph.edges.flat(), found.graph.features.flat()]).toEqual([[...graph.edges], [...features]]);
    expect(found.graph.features).toHaveLength(graph.x.length);
    expect(refused).toMatchObject({ hand: 'right', graph: null, embedding: null, reason: 'unreadable' });
  });

  it.skipIf(!hasPython)('is read by Python under any encoding', async () => {
    const program =
      'import json, sys; print([json.loads(line)["subject"] for line in open(sys.argv[1], encoding="ascii")] == ["Zo\\xeb"] * 2)';
    const { out } = await extract(['all.csv']);
    expect(spawnSync('python3', ['-c', program, out], { encoding: 'utf8' }).stdout.trim()).toBe('True');
  });

  it('takes single images and folders with no labels, and passes roi on', async () => {
    const spy = vi.fn((image) => recogniser.extract(image));
    const { out } = await extract(['hand.png', '.'], { recogniser: { ...recogniser, extract: spy }, roi: true });
    expect(recordsIn(out).map(({ key, subject }) => [path.basename(key), subject])).toEqual([
      ['hand.png', null],
      ['cut.png', null],
      ['hand.png', null],
    ]);
    expect(spy).toHaveBeenCalledWith(path.join(folder, 'hand.png'), { roi: true, withSample: false });
  });

  it('writes a crop, a mask and a vein map that lie on one another and on the graph', async () => {
    const images = path.join(scratch(), 'crops');
    const [{ pictures, graph }] = recordsIn((await extract(['all.csv'], { images, out: undefined })).out);
    expect(readdirSync(images).sort()).toEqual(['graphs.jsonl', 'hand.crop.png', 'hand.mask.png', 'hand.veins.png']);
    for (const name of ['.', ...readdirSync(images)]) expect(statSync(path.join(images, name)).mode & 0o077).toBe(0);

    const open = (kind) => sharp(path.join(images, pictures[kind])).toColourspace('b-w');
    const [crop, shading, mask, veins] = await Promise.all(
      [open('crop'), open('crop').blur(6), open('mask'), open('veins')].map((image) => image.raw().toBuffer()),
    );
    expect([crop.length, veins.length, new Set(mask)]).toEqual([224 * 224, 224 * 224, new Set([0, 255])]);
    const atNodes = (level) => mean(graph.positions.map(([x, y]) => level(224 * Math.round(y) + Math.round(x))));
    expect(atNodes((at) => mask[at])).toBeGreaterThan(250);
    expect(atNodes((at) => veins[at])).toBeGreaterThan(145);
    const darkness = (shift) => atNodes((at) => shading[at + shift] - crop[at + shift]);
    expect(darkness(0)).toBeGreaterThan(Math.max(0, ...[-3, 3, -3 * 224, 3 * 224].map(darkness)));
  });

  it('gives every key pictures of its own, inside the folder', () => {
    const keys = [
      'a/1.png',
      'a_1.bmp',
      'A/1.png',
      '../../up.png',
      '/data/Zoë 2.tif',
      '..png',
      `${'长'.repeat(300)}.png`,
    ];
    expect(pictureStems(keys)).toEqual(['a_1', 'a_1.2', 'A_1.3', 'up', 'data_Zoë_2', 'image', '长'.repeat(58)]);
  });

  it('replaces its own file and no other', async () => {
    const { out } = await extract(['cut.png']);
    await extract(['cut.png', 'cut.png'], { out });
    expect(recordsIn(out)).toHaveLength(2);
    for (const name of ['hand.png', 'all.csv', '.']) {
      await expect(extract(['cut.png'], { out: path.join(folder, name) })).rejects.toThrow('not written by extract');
    }
  });
});
