import { onTestFinished, vi } from "vitest";

/** It never goes back, since a slice of work that began in one test may last into the next. */
let time = 0;

/** For this test, each look at the clock takes 100 ms, so work pauses and reports wherever it can on any machine. */
export function useSlowClock() {
  time = Math.max(time, performance.now());
  const spy = vi.spyOn(performance, "now").mockImplementation(() => (time += 100));
  onTestFinished(() => spy.mockRestore());
}
