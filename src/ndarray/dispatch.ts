// Whether a call runs now or is recorded. Nothing else in the library knows the difference.
import type { ViewRule } from "../layout/views.js";
import { afterTask } from "../runtime/after-task.js";
import { type Application, type Handle, hasWork } from "./op.js";

/** Takes calls in place of running them, so that they can be planned together. */
export interface Tracer {
  /** Whether it has taken the call. If not, the call runs now. */
  defer(call: Application): boolean;
  /** Someone is about to read or write the elements of `array`. */
  beforeAccess(array: Handle): void;
  /** Runs all that it has taken, if it can. */
  flush?(): void;
}

/** Notes how arrays derive from each other, so that they can be differentiated. */
export interface Tape {
  /** It may refuse a call that writes into an existing array. */
  beforeOverwrite(call: Application): void;
  recordCall(call: Application): void;
  /** `rule` is undefined for a view that was made from strides alone. */
  recordView(view: Handle, base: Handle, rule: ViewRule | undefined): void;
  beforeAccess(array: Handle): void;
}

export interface Mode {
  readonly tracer: Tracer | undefined;
  /** The outermost first. */
  readonly tapes: readonly Tape[];
}

export const EAGER: Mode = { tracer: undefined, tapes: [] };

let mode = EAGER;

/** Ctrl-C in a REPL skips `finally`. */
const resetAfterTask = afterTask(() => {
  mode = EAGER;
});

export function currentMode(): Mode {
  return mode;
}

export function inMode<T>(next: Mode, body: () => T): T {
  const outer = mode;
  resetAfterTask();
  mode = next;
  try {
    return body();
  } finally {
    mode = outer;
  }
}

/** Runs `body` with no gradient flowing through it, for what is constant wherever it has a derivative. */
export function withoutGradient<T>(body: () => T): T {
  return mode.tapes.length === 0 ? body() : inMode({ ...mode, tapes: [] }, body);
}

/** Runs a call on arrays that have their elements. */
export function runNow(call: Application): void {
  const { op, outputs } = call;
  for (let index = 0; index < outputs.length; index++) outputs[index].allocation.acquire();
  if (hasWork(op, outputs)) op.kernel(call);
}

/** `overwrites` says that the output is an array that the caller already had. */
export function dispatch(call: Application, overwrites: boolean): void {
  if (mode === EAGER) {
    runNow(call);
    return;
  }
  const { tracer, tapes } = mode;
  if (overwrites) for (const tape of tapes) tape.beforeOverwrite(call);
  if (!tracer?.defer(call)) inMode(EAGER, () => runNow(call));
  for (const tape of tapes) tape.recordCall(call);
}

export function announceView(view: Handle, base: Handle, rule: ViewRule | undefined): void {
  if (mode !== EAGER) for (const tape of mode.tapes) tape.recordView(view, base, rule);
}

export function announceAccess(array: Handle): void {
  if (mode === EAGER) return;
  for (const tape of mode.tapes) tape.beforeAccess(array);
  mode.tracer?.beforeAccess(array);
}

/** For code that reaches arrays by addresses that it has kept: all that was recorded before it must have run. */
export function flushRecorded(): void {
  mode.tracer?.flush?.();
}
