// Puts a terminal together from the command's options.
import { X509Certificate } from 'node:crypto';
import { KEYLESS_DOOR } from '../../../db/tables/actors.js';
import { openRecogniser } from '../../../src/engine/open.js';
import type { Recogniser } from '../../../src/engine/types.js';
import { InputError } from '../../../src/util/errors.js';
import { readLimited } from '../../../src/util/files.js';
import { checkCardDevice } from '../../terminal/card-reader.js';
import type { Decider } from '../../terminal/decider.js';
import type { Output } from '../../terminal/events.js';
import { commandOutput } from '../../terminal/outputs/command.js';
import { serverAddress, ServerClient } from '../../terminal/server-client.js';
import { ServerDecider } from '../../terminal/server-decider.js';
import { runTerminal } from '../../terminal/terminal.js';
import { commandSource, type Source, sourceOf } from '../../terminal/video/source.js';
import { warmUp } from '../../terminal/warm-up.js';
import { groupsOf, withGalleryAs } from '../gallery/options.js';
import { stopSignal } from '../service/stop-signal.js';
import type { TerminalFlags } from './terminal.js';
import { prompt, showEvent, warn } from './screen.js';

/** Room for a bundle of every public authority. */
const LARGEST_FILE = 2 ** 20;

/** The engine has a thread of its own, so that this one reads the camera at all times and no frame goes stale in the pipe. */
const ENGINE = { workers: 1 };

type Job = (decider: Decider, recogniser: Recogniser) => Promise<void>;

function refuseConflicts(flags: TerminalFlags, isTyped: (option: string) => boolean): void {
  if (flags.source === '-' && flags.card === '-') {
    throw new InputError('--source and --card cannot both read standard input.');
  }
  if (flags.server === undefined) {
    if (isTyped('terminalKeyFile')) throw new InputError('--terminal-key-file needs --server.');
  } else if (isTyped('db')) {
    throw new InputError('Give --server or --db, not both.');
  } else if (isTyped('keyFile')) {
    throw new InputError("--key-file is for a gallery's key. Give the key for --server with --terminal-key-file.");
  } else if (isTyped('group')) {
    throw new InputError('With --server, the groups are those of the key: "veingraph keys create --group".');
  }
}

function sourceOfFlags(flags: TerminalFlags, ca: string | undefined): Source {
  const { source, cameraCommand } = flags;
  if (source && !cameraCommand) return sourceOf(source, { ...flags, ca });
  if (cameraCommand && !source) return commandSource(cameraCommand);
  throw new InputError('Give either --source or --camera-command.');
}

async function readCertificates(file: string): Promise<string> {
  const pem = (await readLimited(file, LARGEST_FILE)).toString();
  try {
    new X509Certificate(pem);
  } catch {
    throw new InputError(`${file} holds no certificate in PEM form.`);
  }
  return pem;
}

async function readTerminalKey({ terminalKeyFile: file }: TerminalFlags): Promise<string> {
  const text = file ? await readLimited(file, LARGEST_FILE) : process.env.VEINGRAPH_TERMINAL_KEY;
  if (!file && !text)
    throw new InputError('--server needs a key, in VEINGRAPH_TERMINAL_KEY or with --terminal-key-file.');
  const key = String(text).trim();
  if (/^vg_\w+$/.test(key)) return key;
  throw new InputError(
    `${file || 'VEINGRAPH_TERMINAL_KEY'} must hold one key, which starts with "vg_", and nothing else.`,
  );
}

async function withOwnGallery(flags: TerminalFlags, job: Job): Promise<void> {
  const { galleryDecider } = await import('../../terminal/gallery-decider.js');
  await withGalleryAs(flags, ENGINE, async (gallery) => {
    await gallery.warmUp();
    const groups = await groupsOf(gallery, flags.group);
    await job(galleryDecider(gallery, KEYLESS_DOOR + flags.name, groups), await gallery.recogniser());
  });
}

async function openOutputs(flags: TerminalFlags, ca: string | undefined): Promise<Output[]> {
  const { onMatch, onEvent, webhook, mqtt, name } = flags;
  const outputs = [];
  if (onMatch) outputs.push(commandOutput(onMatch, 'match', warn));
  if (onEvent) outputs.push(commandOutput(onEvent, 'event', warn));
  if (webhook !== undefined) {
    const { webhookOutput } = await import('../../terminal/outputs/webhook.js');
    outputs.push(webhookOutput({ url: webhook, secret: process.env.VEINGRAPH_WEBHOOK_SECRET, ca }, warn));
  }
  // Last, because it connects, and nothing would disconnect it if a later option were refused.
  if (mqtt !== undefined) {
    const { mqttOutput } = await import('../../terminal/outputs/mqtt.js');
    outputs.push(await mqttOutput({ url: mqtt, name, password: process.env.VEINGRAPH_MQTT_PASSWORD, ca }, warn));
  }
  return outputs;
}

/** `isTyped` tells an option that was given on the command line from a default and from the environment. */
export async function run(flags: TerminalFlags, isTyped: (option: string) => boolean): Promise<void> {
  const stop = new AbortController();
  void stopSignal().then(() => stop.abort());
  refuseConflicts(flags, isTyped);
  const ca = flags.ca === undefined ? undefined : await readCertificates(flags.ca);
  const source = sourceOfFlags(flags, ca);
  const server =
    flags.server === undefined
      ? undefined
      : new ServerClient(serverAddress(flags.server), await readTerminalKey(flags), ca);
  if (flags.aim) return (await import('./aim.js')).aim(flags, source, server, stop.signal);
  if (flags.card !== undefined) checkCardDevice(flags.card);
  const screen: Pick<Output, 'send'> = { send: (event) => showEvent(flags, event) };

  const job: Job = async (decider, recogniser) => {
    const outputs = await openOutputs(flags, ca);
    const parts = { name: flags.name, source, cardReader: flags.card, decider, recogniser, warn, onPrompt: prompt };
    try {
      await warmUp(recogniser);
      await runTerminal({ ...parts, outputs: [...outputs, screen], timeoutMs: 1000 * flags.timeout }, stop.signal);
    } finally {
      prompt('');
      await Promise.all(outputs.map((output) => output.close()));
    }
  };
  if (!server) return withOwnGallery(flags, job);
  const recogniser = await openRecogniser({ ...ENGINE, model: flags.model || undefined });
  await job(new ServerDecider(server), recogniser).finally(() => recogniser.close());
}
