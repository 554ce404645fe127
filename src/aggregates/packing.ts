// Ops in a block of linear memory, as assembly/abi/batch.ts lays it out.
import { BATCH_CAPACITY, Header } from "../../assembly/abi/batch.js";
import { TYPES } from "../dtype.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import type { Aggregate } from "./aggregate.js";

const HEADERS_BYTES = BATCH_CAPACITY * Header.Words * 4;

function memoryOf({ address, bytes }: Allocation): DataView {
  return engine().viewUpTo(address + bytes);
}

function headerWord(block: Allocation, index: number, part: Header): number {
  return block.address + (index * Header.Words + part) * 4;
}

/** `ops` are of one kind and dtype, and there is at least one. */
export function pack(block: Allocation, ops: readonly Aggregate[]): void {
  const memory = memoryOf(block);
  const { type, limits } = ops[0].call;
  const realBytes = Math.max(type.bytes, 4);
  const realsOf = (index: number): number =>
    block.address + HEADERS_BYTES + index * limits.maxRealArguments * realBytes;
  let next = realsOf(ops.length);
  const put = (word: number): void => {
    memory.setInt32(next, word, true);
    next += 4;
  };
  ops.forEach(({ call }, index) => {
    const begin = (part: Header, address = next): void =>
      memory.setUint32(headerWord(block, index, part), address, true);
    begin(Header.Arguments);
    for (const array of call.arrays) {
      put(array?.address ?? 0);
      put(0);
    }
    begin(Header.Shapes);
    for (const word of call.axes) put(word);
    begin(Header.IntArrays);
    for (const integers of call.intArrays) for (const word of integers) put(word);
    begin(Header.Indexes);
    for (const word of call.indexes) put(word);
    begin(Header.Reals, realsOf(index));
    for (let position = 0, at = realsOf(index); position < call.reals.length; position++, at += realBytes) {
      if (type === TYPES.float64) memory.setFloat64(at, call.reals[position], true);
      else memory.setFloat32(at, call.reals[position], true);
    }
  });
}

/** Writes beside each array the address of its proxy, or zero. */
export function setProxies(block: Allocation, ops: readonly Aggregate[], proxyOf?: (array: NDArray) => number): void {
  const memory = memoryOf(block);
  ops.forEach(({ call }, index) => {
    const slots = memory.getUint32(headerWord(block, index, Header.Arguments), true);
    call.arrays.forEach((array, slot) => {
      memory.setUint32(slots + slot * 8 + 4, array && proxyOf ? proxyOf(array) : 0, true);
    });
  });
}

/** Sets the `finalResult` of dots that have just run. */
export function readResults(block: Allocation, dots: readonly Aggregate[]): void {
  const type = dots[0].call.type === TYPES.float64 ? TYPES.float64 : TYPES.float32;
  const results = engine().elements(type, block.address + HEADERS_BYTES, dots.length) as Float64Array;
  for (let index = 0; index < dots.length; index++) dots[index].finalResult = results[index];
}
