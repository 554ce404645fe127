// What the progress bar says during training.
import type { Progress } from "../embeddings/training/progress.js";
import { barOf } from "./progress-bar.js";

function short(count: number): string {
  if (count >= 1e6) return `${(count / 1e6).toFixed(1)}M`;
  return count >= 1e3 ? `${Math.round(count / 1e3)}k` : String(Math.round(count));
}

function clock(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function describeProgress({
  phase,
  epoch,
  epochs,
  words,
  fraction,
  wordsPerSecond,
  secondsLeft,
  loss,
}: Progress): string {
  const speed = `${short(wordsPerSecond)} words/s`;
  if (phase === "counting") return `counting: ${short(words)} words, ${speed}`;
  const left = secondsLeft === undefined ? "" : `  ${clock(secondsLeft)} left`;
  return `${barOf(fraction)}  ${speed}${left}  epoch ${epoch}/${epochs}  loss ${loss.toFixed(3)}`;
}
