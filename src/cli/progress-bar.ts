import process from "node:process";
import type { Progress } from "../embeddings/training/progress.js";

const REDRAW_MS = 100;
const BAR_CELLS = 16;
const ERASE_LINE = "\r\x1b[K";

function short(count: number): string {
  if (count >= 1e6) return `${(count / 1e6).toFixed(1)}M`;
  return count >= 1e3 ? `${Math.round(count / 1e3)}k` : String(Math.round(count));
}

function clock(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function barOf(fraction: number): string {
  return `${"█".repeat(Math.round(fraction * BAR_CELLS)).padEnd(BAR_CELLS, "░")} ${Math.floor(fraction * 100)}%`;
}

function describe({ phase, epoch, epochs, words, fraction, wordsPerSecond, secondsLeft, loss }: Progress): string {
  const speed = `${short(wordsPerSecond)} words/s`;
  if (phase === "counting") return `counting: ${short(words)} words, ${speed}`;
  const left = secondsLeft === undefined ? "" : `  ${clock(secondsLeft)} left`;
  return `${barOf(fraction)}  ${speed}${left}  epoch ${epoch}/${epochs}  loss ${loss.toFixed(3)}`;
}

/** One line on standard error, redrawn in place. It draws nothing unless that is a terminal. */
export class ProgressBar {
  private drawnAt = -Infinity;

  draw(progress: Progress): void {
    this.show(() => describe(progress));
  }

  show(line: () => string): void {
    const { stderr } = process;
    if (!stderr.isTTY || performance.now() - this.drawnAt < REDRAW_MS) return;
    this.drawnAt = performance.now();
    stderr.write(ERASE_LINE + line().slice(0, (stderr.columns || 80) - 1));
  }

  [Symbol.dispose](): void {
    if (this.drawnAt > -Infinity) process.stderr.write(ERASE_LINE);
  }
}
