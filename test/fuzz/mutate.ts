// Small changes to good input. Bytes are handled as Latin-1 text, where every change is a splice.

export const textOf = (bytes) => Buffer.from(bytes).toString("latin1");
export const bytesOf = (text) => Buffer.from(text, "latin1");
export const utf8 = (text) => textOf(Buffer.from(text));

/** Where counts and offsets overflow, wrap or change sign. */
export const EDGES = [0, 1, 2, 3, -1, -2].concat(
  [5, 7, 8, 15, 16, 24, 28, 29, 30, 31, 32, 33, 53, 63, 64].flatMap((bits) => [2 ** bits - 1, 2 ** bits]),
  [-(2 ** 31), -(2 ** 63)],
);

const NUMERALS = [
  ...EDGES.map(String),
  ..."-0 00 0.5 . 1e 1e39 1e-46 1e400 nan -inf 0x10 1,5 +1".split(" "),
  "9".repeat(400),
];

const SEPARATORS = [
  ..." \t\n\r\0\"'\\,:;()[]{}-.\x80\xc3\xff",
  "\r\n",
  "\n\n",
  ...[..."\ufeff\u00a0\u2028\u0301İß😀"].map(utf8),
];

export function integerText(value, width, isBigEndian = false) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
  const low = bytes.subarray(0, width);
  return textOf(isBigEndian ? low.reverse() : low);
}

function someRun(dice, text) {
  const start = dice.below(text.length);
  return text.slice(start, start + 1 + dice.below(dice.oneIn(4) ? text.length : 8));
}

/** Each is given the text from some place on, and returns how many characters to take out and what to put in. */
const EDITS = [
  (dice, rest) => [1, String.fromCharCode(rest.charCodeAt(0) ^ (1 << dice.below(8)))],
  (dice, rest) => [1, String.fromCharCode((rest.charCodeAt(0) + dice.below(5) - 2) & 255)],
  (dice) => [1, String.fromCharCode(dice.below(256))],
  (dice) => {
    const width = dice.pick([1, 2, 4, 8]);
    return [width, integerText(dice.pick(EDGES), width, dice.oneIn(2))];
  },
  (dice, rest) => [dice.oneIn(4) ? rest.length : 1 + dice.below(8), ""],
  (dice, _, whole) => [0, someRun(dice, whole).repeat(dice.oneIn(16) ? 40 : 1)],
  (dice, _, whole) => {
    const run = someRun(dice, whole);
    return [run.length, run];
  },
  (dice) => [dice.below(2), dice.pick(SEPARATORS)],
  (dice, rest) => {
    const [found, before] = /^(\D*)[\d.]+/.exec(rest) ?? ["", ""];
    return [found.length, before + (dice.oneIn(2) ? dice.pick(NUMERALS) : dice.below(8))];
  },
  (dice, rest, _, words) => {
    const [found, before] = /^([^A-Za-z]*)\w+/.exec(rest) ?? ["", ""];
    return [found.length, before + dice.pick(words)];
  },
];

/** One edit or a few. `words` are those that mean something in the format. */
export function mutateText(dice, original, words = SEPARATORS) {
  let text = original;
  do {
    const at = dice.below(text.length);
    const [removed, added] = dice.pick(EDITS)(dice, text.slice(at), text, words);
    text = text.slice(0, at) + added + text.slice(at + removed);
  } while (dice.oneIn(3));
  return text;
}

const JSON_VALUES = [null, true, false, "", "1", "__proto__", "\ud800", 0.5, 1e300, [], [[]], [0], {}, { length: 9 }];

function placesIn(value, places = []) {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return places;
  for (const key of Object.keys(value)) {
    places.push([value, key]);
    placesIn(value[key], places);
  }
  return places;
}

function copyOf(value) {
  if (Array.isArray(value)) return value.map(copyOf);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)]));
}

/** A copy of a tree of lists and objects in which a part or a few are changed, dropped or repeated. */
export function mutateTree(dice, original, words = ["x"]) {
  const root = [copyOf(original)];
  const places = placesIn(root);
  do {
    const [parent, key] = dice.pick(places);
    const [otherParent, otherKey] = dice.pick(places);
    const old = parent[key];
    const roll = dice.below(8);
    if (roll < 5 && typeof old === "number") parent[key] = roll < 3 ? old + dice.below(5) - 2 : dice.pick(EDGES);
    else if (roll < 5 && typeof old === "string") parent[key] = roll < 3 ? dice.pick(words) : mutateText(dice, old);
    else if (roll < 4 && Array.isArray(old)) old.splice(dice.below(old.length), roll & 1, ...old.slice(0, roll >> 1));
    else if (roll === 5) parent[key] = copyOf(otherParent[otherKey]);
    else parent[key] = roll === 6 ? undefined : copyOf(dice.pick(JSON_VALUES));
  } while (dice.oneIn(3));
  return root[0] ?? null;
}

/** The UTF-8 of some JSON, changed mostly as a tree, so that it still parses, and otherwise as text. */
export function mutateJson(dice, value, words) {
  if (dice.oneIn(5)) return mutateText(dice, utf8(JSON.stringify(value)), words);
  return utf8(JSON.stringify(mutateTree(dice, value, words)));
}
