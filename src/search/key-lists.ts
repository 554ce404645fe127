// A list of keys as JSON, a stretch at a time. NumPy's own strings would each be padded to the longest.

import { NdError } from "../errors.js";
import { utf8Bytes } from "../io/bytes.js";
import { checkJsonSize } from "../io/json.js";
import { MAX_STRINGS } from "../io/limits.js";
import type { Reading } from "../io/reading.js";
import { inRanges, joinInSteps, KEYS_PER_STEP } from "../io/steps.js";

const STRETCH_BYTES = 1 << 15;
const [QUOTE, BACKSLASH, COMMA] = utf8Bytes('"\\,');

export function* stringifyKeys({ list }: { readonly list: readonly string[] }): Reading<Uint8Array> {
  const pieces = [utf8Bytes("[")];
  yield* inRanges(list.length, KEYS_PER_STEP, (from, to) => {
    pieces.push(utf8Bytes((from > 0 ? "," : "") + JSON.stringify(list.slice(from, to)).slice(1, -1)));
  });
  return yield* joinInSteps([...pieces, utf8Bytes("]")]);
}

/** The first comma between strings that is a stretch past `start`, or else the end. `start` is in no string. */
function endOfStretch(json: Uint8Array, start: number): number {
  let isInString = false;
  for (let at = start; at < json.length; at++) {
    if (json[at] === QUOTE) isInString = !isInString;
    else if (json[at] === BACKSLASH) at++;
    else if (json[at] === COMMA && !isInString && at - start >= STRETCH_BYTES) return at;
  }
  return json.length;
}

/** What a list is read into. `add` is false for a key that it has already. */
interface KeySink {
  readonly size: number;
  add(key: string): boolean;
}

/** Adds the keys in the member `name` of a file to `keys`. For a list that is not sound it throws a plain error. */
export function* parseKeys<T extends KeySink>(name: string, json: Uint8Array, keys: T): Reading<T> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for (let start = 0, end = 0; start <= json.length; start = end + 1) {
    end = endOfStretch(json, start);
    const text = `${start > 0 ? "[" : ""}${decoder.decode(json.subarray(start, end))}${end < json.length ? "]" : ""}`;
    const stretch: unknown = JSON.parse(checkJsonSize(`the member "${name}"`, text));
    if (!Array.isArray(stretch) || stretch.some((key) => typeof key !== "string"))
      throw new Error(`its ${name} are not strings`);
    if (!stretch.every((key) => keys.add(key))) throw new Error(`its ${name} repeat`);
    if (keys.size > MAX_STRINGS) throw new NdError("limit", `a file has at most ${MAX_STRINGS} ${name}`);
    yield;
  }
  return keys;
}
