// A matrix in a fastText model, row by row: plain float32, or product-quantized.
import { TYPES } from "../../dtype.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP } from "../../io/steps.js";
import { checkRange, readInteger } from "./header.js";

const CENTROIDS = 256;

/** Where rows go. */
export interface RowSink {
  /** Whether it wants more. */
  readonly isFull: boolean;
  /** Takes the next row, which `write` puts at `start` in `target`. */
  add(write: (target: Float32Array, start: number) => void): void;
  /** Is called between runs of rows. */
  pause(): Reading<void>;
}

export interface Matrix {
  /** Gives the next `count` rows to `sink`, and passes over those that it does not want. */
  read(count: number, sink: RowSink): Reading<void>;
}

/** A vector is cut into parts of `width`, and a byte for each names one of that part's centroids. */
interface Quantizer {
  readonly parts: number;
  readonly width: number;
  /** The last part may be shorter. */
  readonly lastWidth: number;
  readonly centroids: Float32Array;
}

function* readBytes(cursor: Cursor, count: number, what: string): Reading<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(yield* cursor.take(count, what));
}

function* readFloats(cursor: Cursor, count: number, what: string): Reading<Float32Array> {
  return new Float32Array((yield* readBytes(cursor, count * TYPES.float32.bytes, what)).buffer);
}

function* readQuantizer(cursor: Cursor, dim: number): Reading<Quantizer> {
  const next = (): Reading<number> => readInteger(cursor, 4, "a quantizer");
  checkRange(cursor, "a quantizer's dimension", yield* next(), dim, dim);
  const parts = checkRange(cursor, "the number of subvectors", yield* next(), 1, dim);
  const width = checkRange(cursor, "the length of a subvector", yield* next(), 1, 2 ** 31);
  const lastWidth = checkRange(cursor, "the length of the last subvector", yield* next(), 1, width);
  checkRange(cursor, "the length of the subvectors together", (parts - 1) * width + lastWidth, dim, dim);
  return { parts, width, lastWidth, centroids: yield* readFloats(cursor, dim * CENTROIDS, "the centroids") };
}

function* readShape(cursor: Cursor, rows: number, dim: number): Reading<void> {
  checkRange(cursor, "the number of rows", yield* readInteger(cursor, 8, "a matrix's shape"), rows, rows);
  checkRange(cursor, "the number of columns", yield* readInteger(cursor, 8, "a matrix's shape"), dim, dim);
}

function* openPlain(cursor: Cursor, rows: number, dim: number): Reading<Matrix> {
  yield* readShape(cursor, rows, dim);
  const rowBytes = dim * TYPES.float32.bytes;
  cursor.checkHolds(rows * rowBytes, "a matrix");
  return {
    *read(count, sink) {
      const end = cursor.position + count * rowBytes;
      while (cursor.position < end && !sink.isFull) {
        const length = Math.min(Math.ceil(ELEMENTS_PER_STEP / dim), (end - cursor.position) / rowBytes) * dim;
        const values = yield* readFloats(cursor, length, "a matrix");
        for (let at = 0; at < length && !sink.isFull; at += dim) {
          sink.add((target, start) => target.set(values.subarray(at, at + dim), start));
        }
        yield* sink.pause();
      }
      yield* cursor.skipTo(end, "a matrix");
    },
  };
}

function* openQuantized(cursor: Cursor, rows: number, dim: number): Reading<Matrix> {
  const hasNorms = checkRange(cursor, "a flag", yield* readInteger(cursor, 1, "a flag"), 0, 1);
  yield* readShape(cursor, rows, dim);
  const codeCount = checkRange(
    cursor,
    "the number of codes",
    yield* readInteger(cursor, 4, "a size"),
    rows,
    rows * dim,
  );
  const codes = yield* readBytes(cursor, codeCount, "the codes");
  const { parts, width, lastWidth, centroids } = yield* readQuantizer(cursor, dim);
  checkRange(cursor, "the number of codes", codeCount, rows * parts, rows * parts);
  // Rows are then quantized at length one, and their lengths apart.
  const normCodes = hasNorms ? yield* readBytes(cursor, rows, "the codes of the norms") : undefined;
  const norms = hasNorms ? (yield* readQuantizer(cursor, 1)).centroids : undefined;
  let row = 0;
  const decode = (target: Float32Array, start: number): void => {
    const norm = norms && normCodes ? norms[normCodes[row]] : 1;
    for (let part = 0; part < parts; part++) {
      const length = part === parts - 1 ? lastWidth : width;
      const centroid = part * CENTROIDS * width + codes[row * parts + part] * length;
      for (let at = 0; at < length; at++) target[start + part * width + at] = norm * centroids[centroid + at];
    }
  };
  return {
    *read(count, sink) {
      const end = row + count;
      for (const step = Math.ceil(ELEMENTS_PER_STEP / dim); row < end && !sink.isFull; row++) {
        sink.add(decode);
        if (row % step === 0) yield* sink.pause();
      }
      row = end;
    },
  };
}

/** The matrix must have this shape. */
export function openMatrix(cursor: Cursor, isQuantized: boolean, rows: number, dim: number): Reading<Matrix> {
  return (isQuantized ? openQuantized : openPlain)(cursor, rows, dim);
}
