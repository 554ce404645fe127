// Work that waits until the program's own code has returned.

/** Gives a function that has `action` run once the current task's code has returned, however often it is called. */
export function afterTask(action: () => void): () => void {
  let isQueued = false;
  const run = (): void => {
    isQueued = false;
    action();
  };
  return () => {
    if (!isQueued) queueMicrotask(run);
    isQueued = true;
  };
}
