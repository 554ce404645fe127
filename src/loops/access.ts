// Loads and stores of the elements of one step, wherever they lie. A store writes only its elements. A load may also
// read what lies between its elements, but nothing before the lowest or after the highest.
import type { Builder } from "./builder.js";
import { type Byte, bytesOf, lieInOrder, times, VECTOR_BYTES, vectorOf } from "./bytes.js";
import { i32x4, type Local, ValueType, v128 } from "./wasm.js";

export interface Address {
  readonly pointer: Local;
  readonly offset: number;
}

/** The most bytes, out of `count`, that one instruction moves. */
function pieceOf(count: number): number {
  return Math.min(VECTOR_BYTES, 2 ** Math.floor(Math.log2(count)));
}

/** Loads the `span` bytes from `low`, and picks the elements out of them. */
function loadSpan(code: Builder, elements: readonly Address[], width: number, low: number, span: number): Byte[] {
  const size = pieceOf(span);
  const pieces = times(Math.ceil(span / size), (index) => {
    const start = Math.min(index * size, span - size);
    return { start, vector: code.value(ValueType.V128, v128.load_splat(size, elements[0].pointer, low + start)) };
  });
  return times(elements.length * width, (index) => {
    const place = elements[Math.floor(index / width)].offset - low + (index % width);
    const { start, vector } = pieces[Math.floor(place / size)];
    return { vector, at: place - start, period: size };
  });
}

function gather(code: Builder, elements: readonly Address[], width: number): Byte[] {
  const perVector = VECTOR_BYTES / width;
  const vectors = times(Math.ceil(elements.length / perVector), (index) => {
    const [first, ...rest] = elements.slice(index * perVector, (index + 1) * perVector);
    const vector = rest.reduce(
      (lanes, { pointer, offset }, lane) => v128.load_lane(width, lane + 1, pointer, offset, lanes),
      v128.load_splat(width, first.pointer, first.offset),
    );
    return code.value(ValueType.V128, vector);
  });
  return bytesOf(vectors, elements.length * width);
}

export function load(code: Builder, elements: readonly Address[], width: number): Byte[] {
  const offsets = elements.map(({ offset }) => offset);
  const low = Math.min(...offsets);
  const span = Math.max(...offsets) + width - low;
  // A vector of wide lanes is gathered as quickly as it is shuffled out of three others.
  const isDense = span <= elements.length * width * (width < 4 ? 4 : 2);
  const isOneRun = isDense && elements.every(({ pointer }) => pointer === elements[0].pointer);
  return isOneRun ? loadSpan(code, elements, width, low, span) : gather(code, elements, width);
}

/** The addresses themselves, as 32-bit lanes. */
export function addressesOf(code: Builder, elements: readonly Address[]): Byte[] {
  const pointers = elements.flatMap(({ pointer }) => bytesOf([code.value(ValueType.V128, i32x4.splat(pointer))], 4, 4));
  const vectors = times(Math.ceil(elements.length / 4), (index) => {
    const offsets = Int32Array.from(times(4, (lane) => elements[4 * index + lane]?.offset ?? 0));
    const bases = vectorOf(code, pointers.slice(16 * index, 16 * index + 16));
    return code.value(ValueType.V128, i32x4.add(bases, code.constant([...new Uint8Array(offsets.buffer)])));
  });
  return bytesOf(vectors, pointers.length);
}

function storeRun(code: Builder, { pointer, offset }: Address, bytes: readonly Byte[]): void {
  for (let done = 0, size = 0; done < bytes.length; done += size) {
    size = pieceOf(bytes.length - done);
    const piece = bytes.slice(done, done + size);
    const lane = Math.floor(piece[0].at / size);
    const isLane = lieInOrder(piece, lane * size);
    const vector = isLane ? (piece[0].vector as Local) : vectorOf(code, piece);
    code.perform(v128.store_lane(size, isLane ? lane : 0, pointer, offset + done, vector));
  }
}

/** Stores the bytes that go with each element, joining neighbours into runs. No two elements are the same. */
export function store(code: Builder, elements: readonly (Address & { bytes: readonly Byte[] })[]): void {
  const runs: (Address & { bytes: Byte[] })[] = [];
  for (const element of [...elements].sort((a, b) => a.pointer.index - b.pointer.index || a.offset - b.offset)) {
    const run = runs.at(-1);
    if (run?.pointer === element.pointer && run.offset + run.bytes.length === element.offset)
      run.bytes.push(...element.bytes);
    else runs.push({ ...element, bytes: [...element.bytes] });
  }
  for (const run of runs) storeRun(code, run, run.bytes);
}
