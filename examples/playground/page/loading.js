// Loads one thing at a time, with a sign that it is under way. The last one asked for wins.
playground.loading = (() => {
  const { byId } = playground.elements;
  const sign = byId("loading");
  let current;

  function cancel() {
    current?.abort();
    current = undefined;
    sign.hidden = true;
  }

  /** Runs `job(signal)`. The signal fires if the job is cancelled or replaced, and never once it has ended. */
  async function run(label, job) {
    cancel();
    current = new AbortController();
    const { signal } = current;
    sign.hidden = false;
    byId("loading-text").textContent = label;
    try {
      await job(signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (!signal.aborted) {
        current = undefined;
        sign.hidden = true;
      }
    }
  }

  /** Waits for something that has `dispose`. If it is no longer wanted by then, frees it and throws. */
  async function ifStillWanted(signal, promise) {
    const loaded = await promise;
    if (signal.aborted) loaded.dispose();
    signal.throwIfAborted();
    return loaded;
  }

  playground.messages.on(byId("cancel"), "click", cancel);

  return { run, ifStillWanted };
})();
