// Keeping long work polite: it reports, lets events through, and stops when asked.
import { host } from "#host";
import { NdError } from "../../errors.js";

/** Where training stands. */
export interface Progress {
  /** The corpus is read once to count its words, and then trained on. */
  phase: "counting" | "training";
  /** From 1; 0 while counting. */
  epoch: number;
  epochs: number;
  /** Corpus words so far in this phase, over all epochs. */
  words: number;
  /** The share of the training that is done, from 0 to 1. */
  fraction: number;
  wordsPerSecond: number;
  /** An estimate; undefined while counting. */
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
  private firstFraction = 0;

  constructor(
    private readonly epochs: number,
    private readonly onProgress: ((progress: Progress) => void) | undefined,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.checkSignal();
  }

  /** Call as often as convenient; it gives something to await only when a pause is due. */
  counted(words: number): Promise<void> | undefined {
    if (performance.now() - this.lastPause < SLICE_MS) return undefined;
    const wordsPerSecond = words / this.seconds();
    return this.pause({
      phase: "counting",
      epoch: 0,
      words,
      fraction: 0,
      wordsPerSecond,
      secondsLeft: undefined,
      loss: 0,
    });
  }

  beginTraining(fraction: number): void {
    this.phaseStart = performance.now();
    this.firstFraction = fraction;
  }

  trained(epoch: number, fraction: number, totalWords: number, loss: number): Promise<void> {
    const speed = (fraction - this.firstFraction) / this.seconds();
    return this.pause({
      phase: "training",
      epoch,
      words: Math.round(fraction * totalWords),
      fraction,
      wordsPerSecond: speed * totalWords,
      secondsLeft: speed > 0 ? (1 - fraction) / speed : undefined,
      loss,
    });
  }

  private seconds(): number {
    return Math.max(performance.now() - this.phaseStart, 0.001) / 1000;
  }

  private async pause(progress: Omit<Progress, "epochs">): Promise<void> {
    this.onProgress?.({ ...progress, epochs: this.epochs });
    await host.yieldToEvents();
    this.lastPause = performance.now();
    this.checkSignal();
  }

  private checkSignal(): void {
    if (this.signal?.aborted) throw new NdError("aborted", "training was stopped", { cause: this.signal.reason });
  }
}
