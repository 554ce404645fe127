// Arrays to and from their proxies.
import { host } from "#host";
import { checkChoice, checkNoMore } from "../checks.js";
import { checkDType, TYPES, type TypeInfo, typeOfTypedArray } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { checkShape, packedLayout, showShape } from "../layout/layout.js";
import { withArray } from "./arguments.js";
import type { ArrayData } from "./create.js";
import { createFilled, NDArray } from "./ndarray.js";
import {
  type ArrayJson,
  type ArrayProxy,
  bytesOf,
  checkFitsJson,
  JSON_VERSION,
  jsonOfProxy,
  proxyOf,
} from "./proxy.js";
import { outlastingGrowth } from "./transfer.js";

function toJSON(this: ArrayProxy): ArrayJson {
  const { length, dtype, data } = this;
  const held = data.length / checkDType("toJSON", dtype).parts;
  if (held !== length) {
    const counts = `${held} of its ${length} elements`;
    throw new NdError("argument", `toJSON: the proxy's data has ${counts}; it may have been transferred`);
  }
  checkFitsJson(data.byteLength);
  return jsonOfProxy(this);
}

/**
 * A copy of an array as plain data; a view is compacted in its own ordering. It survives `structuredClone`,
 * `postMessage` (transfer `data.buffer`) and `JSON.stringify` without loss.
 */
export function toProxy(array: ArrayData, ...extra: []): ArrayProxy {
  checkNoMore("toProxy", extra);
  // Cloning passes over a property that is not enumerable, where it would refuse a function.
  return Object.defineProperty(withArray("toProxy: the array", array, proxyOf), "toJSON", { value: toJSON });
}

function malformed(fault: string): NdError {
  return new NdError("format", `fromProxy: ${fault}`);
}

function bytesOfJson(data: unknown): Uint8Array {
  if (typeof data !== "string" || data.length % 4 !== 0 || /[^A-Za-z0-9+/]/.test(data.replace(/==?$/, ""))) {
    throw malformed(`the data of the JSON form must be Base64, got ${show(data)}`);
  }
  return host.decodeBase64(data);
}

function bytesOfProxy(data: unknown, type: TypeInfo): Uint8Array {
  const found = typeOfTypedArray(data);
  if (found?.Container === type.Container) return bytesOf(data as ArrayBufferView);
  const expected = `${type.name} data must be a ${type.Container.name}, got ${show(data)}`;
  if (found || typeof data !== "object") throw malformed(expected);
  throw malformed(
    `${expected}. JSON of a cloned or copied proxy loses NaN and -0: stringify the array, or what toProxy returned`,
  );
}

/** A new array from what `toProxy` gave, or from the parsed JSON of an array or of a proxy. */
export function fromProxy(proxy: ArrayProxy | ArrayJson, ...extra: []): NDArray {
  checkNoMore("fromProxy", extra);
  if (typeof proxy !== "object" || proxy === null || proxy instanceof NDArray || !("data" in proxy)) {
    throw new NdError("argument", `fromProxy: expected a proxy or its parsed JSON, got ${show(proxy)}`);
  }
  const isJson = "version" in proxy;
  if (isJson && proxy.version !== JSON_VERSION) {
    const versions = `version ${show(proxy.version)}, and this release reads version ${JSON_VERSION}`;
    throw new NdError("unsupported", `fromProxy: the JSON has ${versions}`);
  }
  const type = checkDType("fromProxy", proxy.dtype);
  const ordering = checkChoice("fromProxy: ordering", proxy.ordering, ["c", "f"]);
  const layout = packedLayout(checkShape("fromProxy", proxy.shape), ordering);
  const needs = `shape ${showShape(layout.shape)} has ${layout.size} elements`;
  if (proxy.length !== layout.size) throw malformed(`${needs}, but length is ${show(proxy.length)}`);
  if (ArrayBuffer.isView(proxy.data) && proxy.data.length === 0 && layout.size > 0) {
    throw malformed(`${needs}, but data is empty; it may have been transferred`);
  }
  const given = isJson ? bytesOfJson(proxy.data) : bytesOfProxy(proxy.data, type);
  if (given.length !== layout.size * type.bytes) throw malformed(`${needs}, but data has ${given.length / type.bytes}`);
  if (type === TYPES.bool && given.some((byte) => byte > 1)) throw malformed("bool data must hold only 0 and 1");
  const bytes = outlastingGrowth(given);
  return createFilled(type, layout, (array) => bytesOf(array.elements).set(bytes));
}
