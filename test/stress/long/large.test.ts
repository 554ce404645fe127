// One array above 2 GiB, whose indices, strides and byte counts do not fit a signed 32-bit integer.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { ndError, temporaryFolder } from "../../support/helpers.js";

const LENGTH = 2 ** 31 + 2 ** 26;
const FAR = LENGTH - 5;

let a = null;

/** All ones, but for a 9 at `FAR`. */
function reset() {
  nd.copyTo(a, 1);
  a.set(FAR, 9);
}

beforeAll(() => {
  a = nd.empty([LENGTH], { dtype: "uint8" });
});
afterAll(() => nd.shutdown());

/** Two elements, the second the 9, with a stride above 2 GiB. */
const ends = () => a.slice(`::${FAR}`);
const rows = () => a.reshape([-1, 64]);

test.each([
  ["sum", () => nd.sum(a), BigInt(LENGTH + 8)],
  ["mean", () => nd.mean(a), (LENGTH + 8) / LENGTH],
  ["countNonzero", () => nd.countNonzero(a), BigInt(LENGTH)],
  ["argmax", () => nd.argmax(a), BigInt(FAR)],
  ["argmax backwards", () => nd.argmax(a.slice("::-1")), 4n],
  ["max down columns", () => nd.max(rows(), { axis: 0 }).slice(-5), 9],
  ["sum along rows", () => nd.sum(rows(), { axis: 1 }).slice(-1), 72n],
  ["add in place", () => nd.add(a, a, { out: a }).slice("-6:-3"), [2, 18, 2]],
  ["an overlapping copy", () => nd.copyTo(a.slice("1:"), a.slice(":-1")) ?? a.slice("-5:-3"), [1, 9]],
  ["take rows", () => nd.take(rows(), [-1], { axis: 0 }).slice(0, -5), 9],
  ["scatterAdd", () => nd.scatterAdd(rows(), [-1, -1], 2) ?? a.slice(FAR), 13],
  ["flatnonzero", () => nd.flatnonzero(nd.subtract(a, 1, { out: a })), [BigInt(FAR)]],
  ["bincount", () => nd.bincount(a).slice("1::8"), [BigInt(LENGTH - 1), 1n]],
  ["histogram", () => nd.histogram(a, { bins: 2 }).counts, [BigInt(LENGTH - 1), 1n]],
  ["searchsorted", () => nd.searchsorted(a.slice(`:${FAR + 1}`), 5), BigInt(FAR)],
  ["a matrix product", () => nd.matmul(rows(), nd.ones([64], { dtype: "uint8" })).slice(-1), 72],
  ["a copy of a long stride", () => ends().astype("float32"), [1, 9]],
  ["a long stride backwards", () => nd.add(ends().slice("::-1"), 1), [10, 2]],
  ["a product of long strides", () => nd.dot(ends(), ends()), 82],
  ["a sort of a long stride", () => nd.sort(ends().slice("::-1")), [1, 9]],
  ["a reduction of a long stride", () => nd.argmax(ends()), 1n],
])("%s", (_, compute, expected) => {
  reset();
  expect(nd.scope(() => compute().toArray())).toEqual(expected);
});

test("ops that count in 31 bits refuse it", () => {
  for (const call of [() => nd.take(a, [FAR]), () => nd.dot(a, a)]) expect(call).toThrow(ndError("limit"));
});

test.each(["npy", "npz", "safetensors"])("it survives a .%s file", async (format) => {
  reset();
  const path = join(temporaryFolder(), `large.${format}`);
  await nd.save(path, format === "npy" ? a : { a });
  a.dispose();
  a = await nd.load(path);
  expect(nd.scope(() => [nd.sum(a).item(), a.get(FAR)])).toEqual([BigInt(LENGTH + 8), 9]);
});
