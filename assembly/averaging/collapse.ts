// The collapse: each written row is merged from its copies. Its cost follows the copies, not the table.
import { TypeCode } from "../abi/core";
import { copyBytes, copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { floatTypeOf, widthOfType } from "../simd/types";
import { meanOfRows } from "./mean";
import { addOrthogonal, addRow } from "./orthogonal";
import { ProxyRecord } from "./proxy";
import { Entry } from "./row-index";

const CHUNK_BYTES: usize = 65536;
const SPREAD_FROM_BYTES: u64 = 262144;
/** Small enough that a chunk's scratch fits its thread's stack, so a collapse that has begun cannot run out. */
const STAGED_ELEMENTS: u32 = 2048;

// @inline
function rowsPerChunk(proxy: ProxyRecord): u32 {
  return max<u32>(CHUNK_BYTES / proxy.rowBytes, 1);
}

/** For a row that is strided or float16: piece by piece, through packed scratch of the type that it is summed in. */
function averageStaged(proxy: ProxyRecord, row: u32, copies: usize, count: u32): void {
  const mark = scratchMark();
  const type = proxy.type;
  const width = widthOfType(type);
  const sumType = type === TypeCode.Float64 ? type : TypeCode.Float32;
  const sumWidth = widthOfType(sumType);
  const piece = max<u32>(STAGED_ELEMENTS / count, 1);
  const pieces = scratch(count * 4);
  const widened = scratch(type === sumType ? 0 : count * piece * sumWidth);
  const mean = scratch(piece * sumWidth);
  for (let run: u32 = 0; run < proxy.runs; run++) {
    for (let start: u32 = 0; start < proxy.runLength; start += piece) {
      const length = min(piece, proxy.runLength - start);
      for (let copy: u32 = 0; copy < count; copy++) {
        const from = load<usize>(copies + copy * 4) + (run * proxy.runLength + start) * width;
        const to = type === sumType ? from : widened + copy * piece * sumWidth;
        if (to !== from) copyRun(length, sumType, to, sumWidth, type, from, width);
        store<usize>(pieces + copy * 4, to);
      }
      if (sumWidth === 8) meanOfRows<f64>(mean, pieces, count, length * 8);
      else meanOfRows<f32>(mean, pieces, count, length * 4);
      const target = proxy.original(row) + load<usize>(proxy.runOffsets() + run * 4) + start * proxy.runStride;
      copyRun(length, type, target, proxy.runStride, sumType, mean, sumWidth);
    }
  }
  releaseScratch(mark);
}

function averageChunk(context: usize, chunk: u32): void {
  const proxy = changetype<ProxyRecord>(context);
  const written = proxy.index(proxy.keys);
  const copies = scratch(proxy.keys * 4);
  const first = chunk * rowsPerChunk(proxy);
  const end = min(first + rowsPerChunk(proxy), written.count);
  // Reading a byte of each row has their pages looked up together. Writes would wait for them one after another.
  for (let ordinal = first; ordinal < end; ordinal++)
    store<u8>(copies, load<u8>(proxy.original(written.entry(ordinal).row)));
  for (let ordinal = first; ordinal < end; ordinal++) {
    const row = written.entry(ordinal).row;
    let count: u32 = 0;
    for (let entry = written.entry(ordinal).next; entry; entry = changetype<Entry>(entry).next) {
      store<usize>(copies + count++ * 4, changetype<Entry>(entry).payload);
    }
    if (proxy.isPacked && count === 1) copyBytes(proxy.original(row), load<usize>(copies), proxy.rowBytes);
    else if (!proxy.isPacked || proxy.type === TypeCode.Float16) averageStaged(proxy, row, copies, count);
    else if (proxy.type === TypeCode.Float32) meanOfRows<f32>(proxy.original(row), copies, count, proxy.rowBytes);
    else meanOfRows<f64>(proxy.original(row), copies, count, proxy.rowBytes);
  }
}

/** Takes all the memory that the next collapse needs, and returns how many copies there are. */
export function prepareCollapse(address: usize): u32 {
  const proxy = changetype<ProxyRecord>(address);
  let copies: u32 = 0;
  for (let key: u32 = 0; key < proxy.keys; key++) copies += proxy.index(key).count;
  proxy.index(proxy.keys).reserve(address, copies, 0);
  return copies;
}

/** Moves the copies from their keys into one chain for each written row, in key order. */
function chainCopies(proxy: ProxyRecord): void {
  const written = proxy.index(proxy.keys);
  written.count = 0;
  // Going down the keys makes a chain go up them.
  for (let key = proxy.keys; key > 0; ) {
    const index = proxy.index(--key);
    for (let ordinal: u32 = 0; ordinal < index.count; ordinal++) {
      const copy = index.entry(ordinal);
      const known = written.count;
      const head = written.findOrAdd(copy.row);
      copy.next = written.count === known ? head.next : 0;
      head.next = changetype<usize>(copy);
    }
    index.count = 0;
  }
}

// @inline
function forEachChunkOfRows(task: (context: usize, chunk: u32) => void, proxy: ProxyRecord, copies: u32): void {
  if (proxy.rowBytes === 0) return;
  const chunks = piecesOf(proxy.index(proxy.keys).count, rowsPerChunk(proxy));
  forEachChunk(task, changetype<usize>(proxy), chunks, u64(copies) * proxy.rowBytes >= SPREAD_FROM_BYTES);
}

/** Averages the copies into the table, summing in key order, and drops them. Returns whether there were any. */
export function collapseProxy(address: usize): bool {
  const copies = prepareCollapse(address);
  if (copies === 0) return false;
  chainCopies(changetype<ProxyRecord>(address));
  forEachChunkOfRows(averageChunk, changetype<ProxyRecord>(address), copies);
  return true;
}

/** For a packed row of `T`. The first copy, which is about to be dropped, holds the sum. */
function mergeInPlace<T>(row: usize, first: Entry, bytes: usize): void {
  addRow<T>(first.payload, -1, row, bytes);
  for (let entry = first.next; entry; entry = changetype<Entry>(entry).next) {
    addOrthogonal<T>(first.payload, changetype<Entry>(entry).payload, row, bytes);
  }
  addRow<T>(row, 1, first.payload, bytes);
}

function mergeChunk(context: usize, chunk: u32): void {
  const proxy = changetype<ProxyRecord>(context);
  const written = proxy.index(proxy.keys);
  const end = min((chunk + 1) * rowsPerChunk(proxy), written.count);
  for (let ordinal = chunk * rowsPerChunk(proxy); ordinal < end; ordinal++) {
    const row = proxy.original(written.entry(ordinal).row);
    const first = changetype<Entry>(written.entry(ordinal).next);
    if (!first.next) copyBytes(row, first.payload, proxy.rowBytes);
    else if (proxy.type === TypeCode.Float32) mergeInPlace<f32>(row, first, proxy.rowBytes);
    else mergeInPlace<f64>(row, first, proxy.rowBytes);
  }
}

/** For rows that are strided or float16. A projection needs whole rows, so this runs on one thread with one scratch. */
function mergeStaged<T>(proxy: ProxyRecord): void {
  const mark = scratchMark();
  const length = proxy.runs * proxy.runLength;
  const bytes = length * sizeof<T>();
  const type = floatTypeOf<T>();
  const width = widthOfType(proxy.type);
  const row = scratch(u64(length) * sizeof<T>());
  const sum = scratch(bytes);
  const copy = scratch(bytes);
  chainCopies(proxy);
  const written = proxy.index(proxy.keys);
  for (let ordinal: u32 = 0; ordinal < written.count; ordinal++) {
    const first = changetype<Entry>(written.entry(ordinal).next);
    copyRun(length, type, sum, sizeof<T>(), proxy.type, first.payload, width);
    if (first.next) {
      proxy.readRow(first.row, type, row);
      addRow<T>(sum, -1, row, bytes);
      for (let entry = first.next; entry; entry = changetype<Entry>(entry).next) {
        copyRun(length, type, copy, sizeof<T>(), proxy.type, changetype<Entry>(entry).payload, width);
        addOrthogonal<T>(sum, copy, row, bytes);
      }
      addRow<T>(sum, 1, row, bytes);
    }
    proxy.writeRow(first.row, type, sum);
  }
  releaseScratch(mark);
}

/** As `collapseProxy`, by the rule in orthogonal.ts. */
export function collapseOrthogonally(address: usize): bool {
  const proxy = changetype<ProxyRecord>(address);
  const copies = prepareCollapse(address);
  if (copies === 0) return false;
  if (proxy.isPacked && proxy.type !== TypeCode.Float16) {
    chainCopies(proxy);
    forEachChunkOfRows(mergeChunk, proxy, copies);
  } else if (proxy.type === TypeCode.Float64) mergeStaged<f64>(proxy);
  else mergeStaged<f32>(proxy);
  return true;
}
