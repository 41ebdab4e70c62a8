const EVENTS = ['uncaughtException', 'unhandledRejection'];

/**
 * Emscripten modules add process-wide error handlers as they load, though the host program's errors are not theirs to
 * handle. Returns a function that removes the handlers added since this call.
 */
export function watchErrorHandlers(): () => void {
  const emitter: NodeJS.EventEmitter = process;
  const before = new Set(EVENTS.flatMap((event) => emitter.listeners(event)));
  return () => {
    for (const event of EVENTS) {
      for (const listener of emitter.listeners(event)) {
        if (!before.has(listener)) emitter.off(event, listener as () => void);
      }
    }
  };
}
