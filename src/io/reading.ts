// Each format has one reader, which serves both `decode` and `load`: a generator that yields what it must wait for.
import { NdError } from "../errors.js";
import { pauseIfDue } from "./pause.js";

/** Work that ends in a `T`. Call it with `yield*`, as one would `await`. A bare `yield` allows a pause. */
export type Reading<T> = Generator<Promise<unknown> | undefined, T, unknown>;

export function* wait<T>(promise: Promise<T>): Reading<T> {
  return (yield promise) as T;
}

/** For input that is all in memory. */
export function finishNow<T>(reading: Reading<T>): T {
  let step = reading.next();
  for (; !step.done; step = reading.next()) {
    if (step.value) throw new NdError("internal", "a reader waited for bytes that were already in memory");
  }
  return step.value;
}

export async function finish<T>(reading: Reading<T>): Promise<T> {
  let step = reading.next();
  while (!step.done) {
    const awaited: Promise<unknown> | undefined = step.value ?? pauseIfDue();
    if (awaited === undefined) {
      step = reading.next();
      continue;
    }
    step = await awaited.then(
      (value) => reading.next(value),
      (error) => reading.throw(error),
    );
  }
  return step.value;
}
