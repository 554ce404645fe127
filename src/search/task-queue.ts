// Asynchronous work that runs one piece at a time, in the order of the calls.
import { untilAborted } from "../io/abort.js";
import type { AddMonitor } from "./progress.js";

export class TaskQueue {
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  /** `onIdle` is called when the last work ends, before its promise settles. */
  constructor(private readonly onIdle: () => void) {}

  get isBusy(): boolean {
    return this.waiting > 0;
  }

  /** Work whose signal fires before its turn is refused at once, and never starts. */
  async run(work: () => Promise<void>, monitor?: AddMonitor): Promise<void> {
    const earlier = this.last;
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.last = earlier.then(() => ended);
    this.waiting++;
    try {
      await untilAborted(earlier, monitor?.signal);
      monitor?.checkSignal();
      await work();
    } finally {
      end();
      if (--this.waiting === 0) this.onIdle();
    }
  }
}
