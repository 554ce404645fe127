// The step of a bag of words: the mean of several rows is the input, and each of them receives its error.
import { meanOfRows } from "../averaging/mean";
import { axpy } from "../blas/vector";
import { scratch } from "../heap/scratch";
import { Step, takeStep } from "./step";

/** Scratch for `takeContextStep`: the addresses of two rows, then the rows. */
export function createContextSpace(rowBytes: usize): usize {
  const space = scratch(16);
  store<usize>(space, scratch(rowBytes));
  store<usize>(space, scratch(rowBytes), 4);
  return space;
}

/** `rows` lists `count` addresses, at least one. The first `learners` of them receive the error. */
export function takeContextStep<T>(step: Step, space: usize, rows: usize, count: u32, learners: u32): void {
  const bytes = step.rowBytes;
  const error = load<usize>(space, 4);
  meanOfRows<T>(load<usize>(space), rows, count, bytes);
  // Scratch is whole vectors long.
  for (let at: usize = 0; at < bytes; at += 16) v128.store(error + at, i32x4.splat(0));
  takeStep<T>(step, space, space + 4, 1);
  for (let row: u32 = 0; row < learners; row++) axpy<T>(bytes / sizeof<T>(), 1, error, load<usize>(rows + row * 4));
}
