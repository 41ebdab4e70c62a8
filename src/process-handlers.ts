const EVENTS = ['uncaughtException', 'unhandledRejection'];

/** Emscripten modules add process-wide error handlers as they load. The host program's errors are not theirs to handle. */
export function withoutNewErrorHandlers<T>(load: () => T): T {
  const emitter: NodeJS.EventEmitter = process;
  const before = new Set(EVENTS.flatMap((event) => emitter.listeners(event)));
  try {
    return load();
  } finally {
    for (const event of EVENTS) {
      for (const listener of emitter.listeners(event)) {
        if (!before.has(listener)) emitter.off(event, listener as () => void);
      }
    }
  }
}
