// The rows that step ops touch, and whether any two of them share memory.
import { StepArgument, StepIndex } from "../../assembly/abi/batch.js";
import type { Call } from "./aggregate.js";

export interface Row {
  /** The argument slot and the row number. */
  readonly argument: number;
  readonly number: number;
  readonly call: Call;
  /** The address of the first element, and the bytes from each to the next. */
  readonly start: number;
  readonly stride: number;
  /** The addresses of the lowest and highest elements. */
  readonly low: number;
  readonly high: number;
}

export function rowsOf(call: Call): Row[] {
  const [inputs, points, , negatives] = call.intArrays;
  const positive = call.indexes[StepIndex.Positive];
  const numbers: (readonly number[])[] = [];
  numbers[StepArgument.Input] = inputs;
  numbers[StepArgument.Tree] = points;
  numbers[StepArgument.Negative] = [positive, ...negatives];
  numbers[StepArgument.Vector] = [0];
  return call.arrays.flatMap((array, argument) => {
    const [, rowStride, length, stride] = call.axes.slice(argument * 4);
    if (array === undefined || length === 0) return [];
    return numbers[argument].map((number) => {
      const start = array.address + number * rowStride;
      const end = start + (length - 1) * stride;
      return { argument, number, call, start, stride, low: Math.min(start, end), high: Math.max(start, end) };
    });
  });
}

function sharesElement(a: Row, b: Row): boolean {
  const has = (address: number): boolean =>
    address >= b.low && address <= b.high && (address === b.low || (address - b.low) % b.stride === 0);
  for (let address = a.low; address < a.high; address += Math.abs(a.stride)) if (has(address)) return true;
  return has(a.high);
}

/** Two rows that have an element in common although `mayShare` does not allow it, if there are any. */
export function findClash(rows: Row[], mayShare: (a: Row, b: Row) => boolean): [Row, Row] | undefined {
  rows.sort((a, b) => a.low - b.low);
  for (const [position, row] of rows.entries()) {
    for (let later = position + 1; later < rows.length && rows[later].low <= row.high; later++) {
      if (!mayShare(row, rows[later]) && sharesElement(row, rows[later])) return [row, rows[later]];
    }
  }
  return undefined;
}
