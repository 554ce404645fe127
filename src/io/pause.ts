// Long work gives the event loop its turns. All reads and writes share one clock, so many at once hold it no longer.
import { host } from "#host";

/** About one frame of a page. */
const SLICE_MS = 15;

/** When work began in this turn of the loop. */
let sliceStart: number | undefined;
let pause: Promise<void> | undefined;

function endSlice(): void {
  sliceStart = undefined;
  pause = undefined;
}

/** Call as often as convenient; it gives something to await only when the loop has been held for long enough. */
export function pauseIfDue(): Promise<void> | undefined {
  if (sliceStart === undefined) {
    sliceStart = performance.now();
    // Waiting for a disk or a network ends the slice too.
    void host.yieldToEvents().then(endSlice);
  } else if (performance.now() - sliceStart >= SLICE_MS) {
    pause ??= host.yieldToEvents().then(endSlice);
  }
  return pause;
}
