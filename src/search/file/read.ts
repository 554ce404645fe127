// An index from its .npz. Everything that a kernel will trust is checked.
import { ListWord, Metric, NO_DIRECTION, PointByte, RowByte } from "../../../assembly/abi/search.js";
import { lists as listKernels } from "../../../build/modules/lists.js";
import { checkFinite, checkInteger } from "../../checks.js";
import type { DType, TypedArray } from "../../dtype.js";
import { messageOf, NdError } from "../../errors.js";
import { openPlainZip, visitZip } from "../../io/contents.js";
import type { Cursor } from "../../io/cursor.js";
import { describeElements, readArray } from "../../io/elements.js";
import { checkJsonSize } from "../../io/json.js";
import type { Reading } from "../../io/reading.js";
import { identify, refuseForeign } from "../../io/signatures.js";
import { ELEMENTS_PER_STEP, forEachIndex, joinInSteps } from "../../io/steps.js";
import type { Zip } from "../../io/zip/read.js";
import { packedLayout, showShape, sizeOf } from "../../layout/layout.js";
import { bytesOf } from "../../ndarray/proxy.js";
import { bytesAt } from "../../runtime/access.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { parseKeys } from "../key-lists.js";
import { KeyRows } from "../key-rows.js";
import { Codes } from "../lists/codes.js";
import { ListStore, type Tuning } from "../lists/list-store.js";
import { Lists } from "../lists/lists.js";
import type { Pages } from "../lists/pages.js";
import { measureReach } from "../lists/tuning.js";
import { MAX_LENGTH, Space } from "../space.js";
import { EXACT_LIMIT, ExactStore, type IndexState, type Store } from "../store.js";
import { HEADER, type Header, VERSION } from "./header.js";

/** In the shape that a member must have, an extent that is the file's to choose. */
const ANY = -1;
const ITEMS_PER_PIECE = 1 << 14;
const ENTRIES_PER_STEP = 256;
/** A vector of the greatest length may have grown a little by rounding, and a difference of two is twice as long. */
const MAX_NUMBER = 4 * MAX_LENGTH;

/** Gives `take` a member's items along the first axis, a few at a time, and then their number. */
function* readInPieces(
  zip: Zip,
  name: string,
  dtype: DType,
  shape: readonly number[],
  take: (piece: TypedArray, from: number, to: number) => void,
): Reading<number> {
  const fits = (found: readonly number[]): boolean =>
    found.length === shape.length && shape.every((extent, axis) => extent === ANY || extent === found[axis]);
  let count: number | undefined;
  yield* visitZip(
    zip,
    function* (entry) {
      if (entry.name !== name || entry.kind !== "array" || count !== undefined) return;
      const { stored } = entry;
      const { layout } = stored;
      if (stored.type.name !== dtype || stored.isBfloat16 || !fits(layout.shape) || !layout.isPackedIn("c")) return;
      stored.cursor.checkHolds(layout.size * stored.type.bytes, describeElements(stored));
      count = layout.shape[0];
      const each = sizeOf(shape.slice(1));
      const step = Math.min(Math.ceil(ELEMENTS_PER_STEP / each), ITEMS_PER_PIECE);
      for (let from = 0; from < count; from += step) {
        const to = Math.min(from + step, count);
        using piece = yield* readArray({
          ...stored,
          count: (to - from) * each,
          layout: packedLayout([(to - from) * each]),
        });
        const numbers = piece.toTypedArray();
        if (numbers instanceof Float32Array && !numbers.every((value) => Math.abs(value) <= MAX_NUMBER))
          throw new Error(`its ${name} are not finite, or too large`);
        take(numbers, from, to);
      }
    },
    new Set([name]),
  );
  if (count !== undefined) return count;
  throw new Error(`it has no ${dtype} member "${name}" of shape ${showShape(shape).replaceAll(`${ANY}`, "n")}`);
}

/** The bytes of a member with one axis. */
function* readWhole(zip: Zip, name: string, dtype: DType, length = ANY): Reading<Uint8Array<ArrayBuffer>> {
  const pieces: Uint8Array[] = [];
  yield* readInPieces(zip, name, dtype, [length], (piece) => pieces.push(bytesOf(piece)));
  return yield* joinInSteps(pieces);
}

/** Puts each item of a member at `offset` in an item of a table, which grows only as the file proves to have them. */
function readInto(
  zip: Zip,
  name: string,
  dtype: DType,
  shape: readonly number[],
  table: Pages,
  offset: number,
): Reading<number> {
  return readInPieces(zip, name, dtype, shape, (piece, from, to) => {
    const [bytes, each] = [bytesOf(piece), piece.byteLength / (to - from)];
    table.reserve(to);
    for (let item = from, at = 0; item < to; item++, at += each)
      bytesAt(table.addressOf(item) + offset, each).set(bytes.subarray(at, at + each));
  });
}

function checkTuning({ trainedSize, added, measuredAt, reach, firstShare }: Tuning): Tuning {
  const checkFigure = (name: string, value: number | undefined): number | undefined => {
    if (value !== undefined && checkFinite(name, value) < 0) throw new Error(`its ${name} is negative`);
    return value;
  };
  return {
    trainedSize: checkInteger("trainedSize", trainedSize, 0),
    added: checkInteger("added", added, 0),
    measuredAt: checkInteger("measuredAt", measuredAt, 0, added),
    reach: checkFigure("reach", reach),
    firstShare: checkFigure("firstShare", firstShare),
  };
}

/** Gives the number of centres. */
function* readCodes(zip: Zip, codes: Codes, size: number): Reading<number> {
  const { width, centres, rows } = codes;
  const count = yield* readInto(zip, "centres", "int16", [ANY, width], centres, PointByte.Numbers);
  yield* readInto(zip, "centre_steps", "float32", [count], centres, PointByte.Step);
  yield* forEachIndex(count, (centre) => kernelsOf(listKernels).measurePoint(centres.addressOf(centre), width));
  yield* readInto(zip, "codes", "int8", [size, width], rows, RowByte.Numbers);
  yield* readInto(zip, "steps", "float32", [size], rows, RowByte.Step);
  yield* readInto(zip, "anchors", "int32", [size], rows, RowByte.Anchor);
  const least = codes.space.metric === Metric.Cosine ? NO_DIRECTION : 0;
  yield* forEachIndex(size, (row) => {
    const anchor = codes.anchorOf(row);
    if (anchor < least || anchor >= count) throw new Error("an anchor is not one of its centres");
  });
  return count;
}

/** The entries are not in the file. Making them takes no search, and leaves no address to be checked. */
function* fillLists(zip: Zip, lists: Lists, sizes: Int32Array, size: number): Reading<void> {
  if (sizes.some((count) => count < 0) || sizes.reduce((sum, count) => sum + count, 0) !== size)
    throw new Error("the sizes of its lists do not add up to its keys");
  const radii = yield* readWhole(zip, "radii", "float32", lists.count);
  for (let list = 0; list < lists.count; list++)
    bytesAt(lists.addressOf(list, ListWord.Radius), 4).set(radii.subarray(list * 4, list * 4 + 4));
  const members = new Int32Array((yield* readWhole(zip, "members", "int32", size)).buffer);
  const isListed = new Uint8Array(size);
  lists.reserve(size, size);
  const index = lists.describe();
  for (let list = 0, place = 0; list < lists.count; list++) {
    for (const row of members.subarray(place, place + sizes[list])) {
      if (isListed[row] !== 0) throw new Error("its lists do not hold each vector once");
      isListed[row] = 1;
      lists.insert(index, row, list);
      if (++place % ENTRIES_PER_STEP === 0) yield;
    }
  }
}

function* readListStore(zip: Zip, space: Space, keys: KeyRows, tuning: Tuning): Reading<Store> {
  const origin = new Float32Array((yield* readWhole(zip, "origin", "float32", space.dim)).buffer);
  const codes = new Codes(space, origin);
  let lists: Lists | undefined;
  try {
    const centreCount = yield* readCodes(zip, codes, keys.size);
    const sizes = new Int32Array((yield* readWhole(zip, "sizes", "int32")).buffer);
    if (sizes.length === 0 || sizes.length > centreCount)
      throw new Error("it has no lists, or more than it has centres");
    lists = new Lists(
      codes,
      sizes.map((_, list) => list),
    );
    yield* fillLists(zip, lists, sizes, keys.size);
    const store = new ListStore(keys, lists, tuning);
    // An index that was encoded in the middle of an add may have yet to measure itself.
    if (tuning.reach === undefined && keys.size > EXACT_LIMIT) tuning.reach = (yield* measureReach(store, keys)).reach;
    return store;
  } catch (error) {
    lists?.[Symbol.dispose]();
    codes[Symbol.dispose]();
    throw error;
  }
}

function* readExactStore(zip: Zip, space: Space, size: number): Reading<Store> {
  const { dim } = space;
  const store = new ExactStore(space);
  try {
    yield* readInPieces(zip, "vectors", "float32", [size, dim], (piece, from, to) => {
      store.reserve(size);
      for (let row = from; row < to; row++)
        store.write(row, (piece as Float32Array).subarray((row - from) * dim, (row - from + 1) * dim));
    });
    return store;
  } catch (error) {
    store[Symbol.dispose]();
    throw error;
  }
}

/** A store is filled by its addresses, which a `shutdown()` during a pause would leave pointing into the next memory. */
function* inOneMemory(subject: string, reading: Reading<Store>): Reading<Store> {
  const { ledger } = engine();
  let step = reading.next();
  while (!step.done) {
    let resume: () => typeof step;
    try {
      const answer = yield step.value;
      resume = () => reading.next(answer);
    } catch (error) {
      resume = () => reading.throw(error);
    }
    // The reading is not told, since even freeing what it has made would follow those addresses.
    if (!ledger.isOpen) throw new NdError("disposed", `${subject} was not loaded: shutdown() dropped its memory`);
    step = resume();
  }
  return step.value;
}

/** Whether a zip says that it is an index. */
export function isIndex(zip: Zip): boolean {
  return zip.members.has(`${HEADER}.npy`);
}

export function* readIndex(zip: Zip): Reading<IndexState> {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(yield* readWhole(zip, HEADER, "uint8"));
    const { version, dim, metric, tuning }: Header = JSON.parse(checkJsonSize(zip.subject, text));
    if (checkInteger("the version", version, 1) > VERSION) {
      const versions = `version ${version}, and this release reads up to version ${VERSION}`;
      throw new NdError("unsupported", `${zip.subject} is an index of ${versions}; upgrade ndwasm`);
    }
    const space = new Space("the header", dim, metric);
    const keys = yield* parseKeys("keys", yield* readWhole(zip, "keys", "uint8"), new KeyRows());
    const reading = tuning
      ? readListStore(zip, space, keys, checkTuning(tuning))
      : readExactStore(zip, space, keys.size);
    return { space, keys, store: yield* inOneMemory(zip.subject, reading) };
  } catch (cause) {
    if (cause instanceof NdError && cause.code !== "argument") throw cause;
    throw new NdError("format", `${zip.subject} is a damaged index: ${messageOf(cause)}`, { cause });
  }
}

export function* readIndexFile(cursor: Cursor): Reading<IndexState> {
  const zip = (yield* identify(cursor)) === "zip" ? yield* openPlainZip(cursor) : undefined;
  if (zip && isIndex(zip)) return yield* readIndex(zip);
  if (!zip) yield* refuseForeign(cursor);
  throw cursor.refused("format", `is not a saved index, which is an .npz with the member "${HEADER}"`);
}
