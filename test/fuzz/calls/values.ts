// Arguments that a careless or hostile caller might pass.
import { TYPES } from "../../../src/dtype.js";
import * as nd from "../../../src/index.js";
import { EDGES } from "../mutate.js";

const DTYPES = Object.keys(TYPES);
const NUMBERS = [...EDGES, Number.NaN, Infinity, -Infinity, -0, 0.5, -1.5, 1e-320, 1e300];
const WORDS = [
  ...DTYPES,
  "",
  "c",
  "f",
  "king",
  ":",
  "::-1",
  "1:",
  "...",
  "__proto__",
  "\ud800",
  "ij,jk",
  "ii->i",
  "...i",
];

function detached() {
  const bytes = new Uint8Array(4);
  structuredClone(bytes, { transfer: [bytes.buffer] });
  return bytes;
}

function cyclic() {
  const list = [];
  list.push(list, list);
  return list;
}

const ODDITIES = [
  ...[undefined, null, true, false, 1n, -1n, 2n ** 64n, Symbol.iterator, () => 1, Promise.resolve()].map(
    (v) => () => v,
  ),
  () => ({}),
  () => Object.create(null),
  () => ({ misspelt: 1 }),
  () => ({ length: 3 }),
  () => new Map(),
  () => new Date(0),
  () => Array(3),
  () => [[1], [2, 3]],
  () => Array(40).fill(1),
  () => Float32Array.of(1, 2, 3),
  () => BigInt64Array.of(1n),
  () => new DataView(new ArrayBuffer(8)),
  detached,
  () => detached().buffer,
  cyclic,
];

export function someNumber(dice) {
  return dice.oneIn(3) ? dice.pick(NUMBERS) : dice.below(7) - 2;
}

/** Ways to hold an array's shape, each of which some kernel has a path for, or must refuse. */
const FORMS = [
  (a) => a,
  (a) => a.copy({ order: "f" }),
  (a) => a.slice(...a.shape.map(() => "::-1")),
  (a) => nd.stack([a, a], { axis: -1 }).slice("...", 1),
  (a) => nd.broadcastTo(nd.ones([], { dtype: a.dtype }), a.shape),
];

/** Views and empty arrays take no memory, so nothing but a check stops their extents from overflowing. */
const VAST = [
  () => nd.zeros([2 ** 31, 0]),
  () => nd.zeros([0, 2 ** 32 - 1]),
  () => nd.zeros([2 ** 16, 0, 2 ** 15]),
  () => nd.zeros([0, 2 ** 32 + 1]),
  () => nd.zeros([2 ** 40, 2 ** 40, 0]),
  () => nd.broadcastTo(nd.ones([]), [2 ** 32 + 1]),
  () => nd.zeros(Array(32).fill(1)),
];

/** A new array, of the shape `like` more often than not. */
function newArray(dice, like) {
  if (dice.oneIn(12)) return dice.pick(VAST)();
  const shape = like && !dice.oneIn(3) ? like : dice.list(dice.below(4), () => dice.pick([0, 1, 1, 2, 3, 3, 5, 17]));
  const numbers = dice.list(3, () => (dice.oneIn(4) ? dice.pick(NUMBERS) : dice.below(4)));
  const length = shape.reduce((a, b) => a * b, 1);
  const values = Float64Array.from({ length }, (_, index) => numbers[index % 3]);
  return dice.pick(FORMS)(nd.array(values, { shape, dtype: dice.pick(DTYPES) }));
}

/** `held` has what earlier calls were given and gave, some of it since disposed. */
export function someArray(dice, held, like) {
  const arrays = held.filter((value) => value instanceof nd.NDArray);
  if (arrays.length > 0 && dice.oneIn(3)) return dice.pick(arrays);
  const array = nd.scope(() => newArray(dice, like));
  held.push(array);
  return array;
}

export function someValue(dice, held) {
  switch (dice.below(7)) {
    case 0:
      return someNumber(dice);
    case 1:
      return dice.pick(WORDS);
    case 2:
      return dice.list(dice.below(4), () => (dice.oneIn(4) ? someValue(dice, held) : someNumber(dice)));
    case 3:
      return someArray(dice, held);
    case 4:
      return dice.pick(held);
    default:
      return dice.pick(ODDITIES)();
  }
}

/** A value in place of a sound one: mostly of its kind, so that it gets past the first check. */
export function changed(dice, held, sound) {
  if (dice.oneIn(4)) return someValue(dice, held);
  if (sound instanceof nd.NDArray) return someArray(dice, held, sound.size < 100 && sound.size > 0 && sound.shape);
  if (typeof sound === "number") return someNumber(dice);
  if (typeof sound === "string") return dice.pick(WORDS);
  if (Array.isArray(sound)) {
    const at = dice.below(sound.length);
    return sound.toSpliced(at, dice.oneIn(4) ? 0 : 1, ...(dice.oneIn(6) ? [] : [changed(dice, held, sound[at])]));
  }
  if (sound?.constructor !== Object) return someValue(dice, held);
  const key = dice.pick(Object.keys(sound));
  return { ...sound, [key]: changed(dice, held, sound[key]) };
}
