// Keys in linear memory. Strings stay UTF-16, since UTF-8 would make all lone surrogates one key.
import { INTEGER_KEY, KEY_LIST_HEADER, Key } from "../../assembly/abi/stash.js";
import { stashes } from "../../build/modules/stashes.js";
import { unwrapBigInt } from "../checks.js";
import { NdError, show } from "../errors.js";
import { engine, kernelsOf } from "../runtime/runtime.js";

/** Any string or safe integer. `1` and `"1"` are different keys, and `1n` is `1`. */
export type StashKey = string | number;

/** Few enough to pass as the arguments of one call. */
const UNITS_AT_ONCE = 4096;

/** @internal */
export function checkKey(caller: string, given: unknown): StashKey {
  const key = unwrapBigInt(given);
  if (typeof key === "string") return key;
  // Adding zero turns -0 into 0.
  if (Number.isSafeInteger(key)) return (key as number) + 0;
  throw new NdError("argument", `${caller}: a key must be a string or a safe integer, got ${show(given)}`);
}

/** @internal */
export function keySize(key: StashKey): number {
  return Key.Body + (typeof key === "string" ? Math.ceil(key.length / 4) * 8 : 8);
}

/** @internal */
export function writeKey(address: number, key: StashKey): void {
  const size = keySize(key);
  const memory = engine().viewUpTo(address + size);
  const body = address + Key.Body;
  if (typeof key === "string") {
    memory.setFloat64(address + size - 8, 0);
    for (let unit = 0; unit < key.length; unit++) memory.setUint16(body + unit * 2, key.charCodeAt(unit), true);
  } else {
    memory.setFloat64(body, key, true);
  }
  memory.setUint32(address + Key.Size, size, true);
  memory.setInt32(address + Key.Units, typeof key === "string" ? key.length : INTEGER_KEY, true);
}

/** @internal Writes a key for the very next kernel call, and returns its address. */
export function passKey(key: StashKey): number {
  const address = kernelsOf(stashes).stashKeySpace(keySize(key)) >>> 0;
  writeKey(address, key);
  return address;
}

/** @internal */
export function readKey(address: number): StashKey {
  const body = address + Key.Body;
  const units = engine()
    .viewUpTo(body)
    .getInt32(address + Key.Units, true);
  const memory = engine().viewUpTo(body + (units === INTEGER_KEY ? 8 : units * 2));
  if (units === INTEGER_KEY) return memory.getFloat64(body, true);
  let text = "";
  for (let done = 0; done < units; done += UNITS_AT_ONCE) {
    const part = new Uint16Array(memory.buffer, body + done * 2, Math.min(units - done, UNITS_AT_ONCE));
    text += Reflect.apply(String.fromCharCode, undefined, part);
  }
  return text;
}

/** @internal */
export function readKeyList(address: number): StashKey[] {
  let next = address + KEY_LIST_HEADER;
  const length = engine().viewUpTo(next).getUint32(address, true);
  return Array.from({ length }, () => {
    const key = readKey(next);
    next += keySize(key);
    return key;
  });
}
