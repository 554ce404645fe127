// An index as an .npz. Free rows and centres that nothing needs are left out.
import { ListWord, NO_DIRECTION, PointByte, RowByte } from "../../../assembly/abi/search.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { utf8Bytes } from "../../io/bytes.js";
import { npyPieces } from "../../io/npy.js";
import { zipPieces } from "../../io/zip/write.js";
import { sizeOf } from "../../layout/layout.js";
import { bytesOf } from "../../ndarray/proxy.js";
import { bytesAt } from "../../runtime/access.js";
import { stringifyKeys } from "../key-lists.js";
import { ListStore } from "../lists/list-store.js";
import type { Lists } from "../lists/lists.js";
import type { IndexState, Store } from "../store.js";
import { HEADER, type Header, VERSION } from "./header.js";

type Pieces = Iterable<Uint8Array>;
type Member = readonly [name: string, pieces: Pieces];

const PIECE_BYTES = 1 << 19;
const ITEMS_PER_PIECE = 1 << 13;

/** A member whose pieces are made as they are needed, each of a range along the first axis. */
function member(name: string, type: TypeInfo, shape: number[], read: (from: number, to: number) => Uint8Array): Member {
  const step = Math.min(Math.ceil(PIECE_BYTES / (sizeOf(shape.slice(1)) * type.bytes)), ITEMS_PER_PIECE);
  function* pieces(): Pieces {
    for (let from = 0; from < shape[0]; from += step) yield read(from, Math.min(from + step, shape[0]));
  }
  return [`${name}.npy`, npyPieces({ type, shape, order: "c", pieces: pieces() })];
}

function memberOf(name: string, type: TypeInfo, numbers: Uint8Array | Int32Array): Member {
  return member(name, type, [numbers.length], (from, to) => bytesOf(numbers.subarray(from, to)));
}

/** A member whose items lie apart in linear memory. */
function gathered(name: string, type: TypeInfo, shape: number[], addressOf: (item: number) => number): Member {
  const bytes = sizeOf(shape.slice(1)) * type.bytes;
  return member(name, type, shape, (from, to) => {
    const piece = new Uint8Array((to - from) * bytes);
    for (let item = from; item < to; item++) piece.set(bytesAt(addressOf(item), bytes), (item - from) * bytes);
    return piece;
  });
}

/** Its pieces are empty, to allow pauses, until the text is whole. */
function* keyPieces(list: readonly string[]): Pieces {
  const work = stringifyKeys({ list });
  let step = work.next();
  for (; !step.done; step = work.next()) yield new Uint8Array(0);
  yield* memberOf("keys", TYPES.uint8, step.value)[1];
}

function exactMembers(store: Store, rows: Int32Array, dim: number): Member[] {
  const read = (from: number, to: number): Uint8Array => {
    using some = store.read(rows.subarray(from, to));
    return bytesOf(some.toTypedArray());
  };
  return [member("vectors", TYPES.float32, [rows.length, dim], read)];
}

/** What a removal changes is copied now. The rest is read later, since only an add could change it. */
function listMembers(lists: Lists, rows: Int32Array, rowCount: number): Member[] {
  const { codes } = lists;
  const placeOfRow = new Int32Array(rowCount);
  for (let place = 0; place < rows.length; place++) placeOfRow[rows[place]] = place;
  const members = lists.members(rows.length).map((row) => placeOfRow[row]);
  const sizes = lists.centres.map((_, list) => lists.sizeOf(list));

  // The lists' own centres come first, and then the others that are anchors.
  const centres = [...lists.centres];
  const placeOfCentre = new Map(centres.map((centre, place) => [centre, place])).set(NO_DIRECTION, NO_DIRECTION);
  const anchorOf = (row: number): number => {
    const centre = codes.anchorOf(row);
    if (!placeOfCentre.has(centre)) placeOfCentre.set(centre, centres.push(centre) - 1);
    return placeOfCentre.get(centre) as number;
  };
  const anchors = rows.map(anchorOf);
  const rowAt = (place: number): number => codes.rows.addressOf(rows[place]);
  const centreAt = (place: number): number => codes.centres.addressOf(centres[place]);
  return [
    gathered("origin", TYPES.float32, [codes.space.dim], (at) => codes.origin.address + at * 4),
    gathered("centres", TYPES.int16, [centres.length, codes.width], (place) => centreAt(place) + PointByte.Numbers),
    gathered("centre_steps", TYPES.float32, [centres.length], (place) => centreAt(place) + PointByte.Step),
    gathered("codes", TYPES.int8, [rows.length, codes.width], (place) => rowAt(place) + RowByte.Numbers),
    gathered("steps", TYPES.float32, [rows.length], (place) => rowAt(place) + RowByte.Step),
    memberOf("anchors", TYPES.int32, anchors),
    memberOf("sizes", TYPES.int32, sizes),
    gathered("radii", TYPES.float32, [lists.count], (list) => lists.addressOf(list, ListWord.Radius)),
    memberOf("members", TYPES.int32, members),
  ];
}

/** The file of an index as it is when the first piece is taken. No add may run until the last has been. */
export function* indexPieces({ space, keys, store }: IndexState): Pieces {
  const rows = keys.liveRows();
  const hasLists = store instanceof ListStore;
  const header: Header = {
    version: VERSION,
    dim: space.dim,
    metric: space.name,
    ...(hasLists && { tuning: store.tuning }),
  };
  const members: Member[] = [
    memberOf(HEADER, TYPES.uint8, utf8Bytes(JSON.stringify(header))),
    ["keys.npy", keyPieces(keys.list.filter((key) => key !== undefined))],
    ...(hasLists ? listMembers(store.lists, rows, keys.list.length) : exactMembers(store, rows, space.dim)),
  ];
  yield* zipPieces("the index", members, false);
}
