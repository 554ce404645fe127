// Arrays and files for the tests of formats.
import fc from "fast-check";
import { expect } from "vitest";
import { TYPES } from "../../src/dtype.js";
import * as nd from "../../src/index.js";
import { DTYPES, LAYOUTS } from "../support/helpers.js";

/** Recipes for `make`: any dtype, shape and layout, with any bits, so every NaN and subnormal comes up. */
export const recipes = fc
  .record({
    dtype: fc.constantFrom(...DTYPES),
    shape: fc.array(fc.integer({ min: 0, max: 4 }), { maxLength: 4 }),
    layout: fc.constantFrom(...Object.keys(LAYOUTS)),
  })
  .chain((recipe) => {
    const length = recipe.shape.reduce((a, b) => a * b, TYPES[recipe.dtype].bytes);
    const max = recipe.dtype === "bool" ? 1 : 255;
    return fc.uint8Array({ minLength: length, maxLength: length, max }).map((bytes) => ({ ...recipe, bytes }));
  });

export function make({ dtype, shape, layout, bytes }) {
  return nd.scope(() => {
    const packed = nd.zeros(shape, { dtype });
    new Uint8Array(packed.data.buffer, packed.data.byteOffset, bytes.length).set(bytes);
    return LAYOUTS[layout](packed);
  });
}

/** An array's dtype, shape and row-major bits, to compare. */
export function bitsOf(array) {
  using packed = array.copy();
  const { buffer, byteOffset, byteLength } = packed.data;
  return { dtype: array.dtype, shape: array.shape, hex: Buffer.from(buffer, byteOffset, byteLength).toString("hex") };
}

export function expectIdentical(actual, expected) {
  expect(bitsOf(actual)).toEqual(bitsOf(expected));
  expect(actual.order).toBe(expected.order);
  expect(actual.isContiguous && !actual.isView).toBe(true);
}

/** Strings are Latin-1, so that any byte can be written. */
export function bytes(...parts) {
  return Buffer.concat(
    parts.map((part) => {
      if (typeof part === "string") return Buffer.from(part, "latin1");
      return ArrayBuffer.isView(part) ? Buffer.from(part.buffer, part.byteOffset, part.byteLength) : Buffer.from(part);
    }),
  );
}

export function npyFile(header, ...data) {
  return bytes("\x93NUMPY\x01\0", Uint16Array.of(header.length), header, ...data);
}

export function npyOf(descr, shape, ...data) {
  return npyFile(`{'descr': ${descr}, 'fortran_order': False, 'shape': ${shape}, }\n`, ...data);
}

export function safetensorsFile(header, ...data) {
  const json = typeof header === "string" ? header : JSON.stringify(header);
  return bytes(BigUint64Array.of(BigInt(json.length)), json, ...data);
}

/** A source of unknown length that can be read once. */
export async function* streamOf(whole, step = 7) {
  for (let start = 0; start < whole.length; start += step) yield whole.subarray(start, start + step);
}

export function listsOf(named) {
  return Object.fromEntries([...named].map(([name, array]) => [name, array.toArray()]));
}

/** The columns of a table as plain lists. The table is disposed. */
export function columnsOf(table) {
  using held = table;
  return Object.fromEntries([...held].map(([name, cells]) => [name, Array.isArray(cells) ? cells : cells.toArray()]));
}
