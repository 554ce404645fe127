// Reporting progress, yielding to the event loop, and stopping on a signal.

import { host } from "#host";
import { throwIfAborted, untilAborted } from "../../io/abort.js";
import { finish, type Reading } from "../../io/reading.js";

/** Where training stands. */
export interface Progress {
  /** The corpus is read once to count its words, and then trained on. */
  phase: "counting" | "training";
  /** From 1; 0 while counting. */
  epoch: number;
  /** How many there will be in all. */
  epochs: number;
  /** Corpus words so far in this phase, over all epochs. */
  words: number;
  /** The share of the training that is done, from 0 to 1. */
  fraction: number;
  /** Corpus words, on average over this phase. */
  wordsPerSecond: number;
  /** An estimate; undefined until there is a speed to go by. */
  secondsLeft: number | undefined;
  /** The mean loss of a prediction in this epoch so far. */
  loss: number;
}

/** @internal About one frame of a page. */
export const SLICE_MS = 15;

/** @internal */
export class Monitor {
  private phaseStart = performance.now();
  private lastPause = this.phaseStart;
  private firstFraction: number | undefined;

  constructor(
    private readonly epochs: number,
    private readonly onProgress: ((progress: Progress) => void) | undefined,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.checkSignal();
  }

  /** Settles as `work` does, or as soon as the signal fires: a silent stream would otherwise never let it be seen. */
  async unlessStopped<T>(work: Promise<T>): Promise<T> {
    await untilAborted(work, this.signal);
    this.checkSignal();
    return work;
  }

  /** Finishes work that never waits, unless the signal fires. The error is then thrown inside it, so it can clean up. */
  run<T>(work: Reading<T>): Promise<T> {
    return finish(this.stoppable(work));
  }

  /** Call as often as convenient; it gives something to await only when a pause is due. */
  counted(words: number): Promise<void> | undefined {
    if (performance.now() - this.lastPause < SLICE_MS) return undefined;
    const wordsPerSecond = words / this.seconds();
    return this.report({
      phase: "counting",
      epoch: 0,
      words,
      fraction: 0,
      wordsPerSecond,
      secondsLeft: undefined,
      loss: 0,
    });
  }

  /** It always reports, and gives something to await only when a pause is due. */
  trained(epoch: number, fraction: number, totalWords: number, loss: number): Promise<void> | undefined {
    // Speed is counted from the first report, since a resumed run does not start at zero.
    if (this.firstFraction === undefined) {
      this.firstFraction = fraction;
      this.phaseStart = performance.now();
    }
    const speed = (fraction - this.firstFraction) / this.seconds();
    return this.report({
      phase: "training",
      epoch,
      words: Math.round(fraction * totalWords),
      fraction,
      wordsPerSecond: speed * totalWords,
      secondsLeft: speed > 0 ? (1 - fraction) / speed : undefined,
      loss,
    });
  }

  /** A pause with nothing to report. */
  async letEventsThrough(): Promise<void> {
    await host.yieldToEvents();
    this.lastPause = performance.now();
    this.checkSignal();
  }

  private *stoppable<T>(work: Reading<T>): Reading<T> {
    let step = work.next();
    for (; !step.done; step = work.next()) {
      yield;
      try {
        this.checkSignal();
      } catch (error) {
        work.throw(error);
        throw error;
      }
    }
    return step.value;
  }

  private seconds(): number {
    return Math.max(performance.now() - this.phaseStart, 0.001) / 1000;
  }

  private report(progress: Omit<Progress, "epochs">): Promise<void> | undefined {
    // A stream that was silent at the signal may go on later, when the caller has had its error.
    this.checkSignal();
    this.onProgress?.({ ...progress, epochs: this.epochs });
    this.checkSignal();
    // Workers fall asleep in a pause, so short slices of training share one.
    return performance.now() - this.lastPause < SLICE_MS / 2 ? undefined : this.letEventsThrough();
  }

  private checkSignal(): void {
    throwIfAborted("training", this.signal);
  }
}
