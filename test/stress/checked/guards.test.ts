// The checked build must catch what it is there to catch.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { engine } from "../../../src/runtime/runtime.js";
import { largestFit, useMemoryLimit } from "../../support/helpers.js";
import { inWorker } from "../../support/workers.js";

/** On a memory of its own, since damage is never forgotten. */
function stray(nd, { kind, offset, afterwards }) {
  const { kernels } = nd.engine();
  const address = kind === "scratch" ? kernels.scratch(21n) : kernels.allocate(21);
  const release = () => (kind === "scratch" ? kernels.releaseAllScratch() : kernels.release(address));
  if (kind === "freed") release();
  nd.engine()
    .viewUpTo(address + 64)
    .setUint8(address + offset, 1);
  if (afterwards === "release") release();
  if (afterwards === "reuse") kernels.allocate(21);
  if (afterwards === "resize") kernels.resize(address, 100);
  return kernels.findDamage() && kernels.findDamage() - address;
}

test.each([
  ["live", 21, "nothing"],
  ["live", -1, "release"],
  ["live", 40, "release"],
  ["live", 21, "resize"],
  ["scratch", 32, "release"],
  ["scratch", -1, "release"],
  ["freed", 8, "nothing"],
  ["freed", 8, "reuse"],
])("a stray write to %s memory of 21 bytes, at %i, is found after %s", async (kind, offset, afterwards) => {
  expect(await inWorker(stray, { kind, offset, afterwards })).toBe(offset);
});

test("new and freed memory reads as NaN", () => {
  for (const dtype of ["float64", "float32", "float16"]) {
    using unset = nd.empty([9], { dtype });
    expect(unset.toArray()).toEqual(Array(9).fill(NaN));
  }
  const zeros = nd.zeros([9]);
  const { data } = zeros;
  zeros.dispose();
  expect([...data]).toEqual(Array(9).fill(NaN));
});

test("forced growth puts each allocation on new pages", () => {
  const { kernels } = engine();
  kernels.forceGrowth(3);
  for (let round = 0; round < 3; round++) {
    const { reservedBytes } = nd.memory();
    using a = nd.empty([9]);
    expect(a.data.byteOffset).toBeGreaterThan(reservedBytes);
  }
});

test("what is allocated with a parent goes with the parent's last owner, and not before", () => {
  useMemoryLimit(2 ** 22);
  const { kernels } = engine();
  const whole = largestFit();
  const parent = kernels.allocate(8);
  kernels.retain(parent);
  const children = [100, 0, 300_000].map((bytes) => kernels.allocateWith(parent, bytes));
  const stranger = kernels.allocate(8);
  expect(new Set([0, parent, stranger, ...children]).size).toBe(6);
  const used = kernels.usedBytes();
  expect(kernels.allocateWith(parent, 2 ** 22)).toBe(0);
  kernels.release(parent);
  expect(kernels.usedBytes()).toBe(used);
  kernels.release(parent);
  kernels.release(stranger);
  expect([kernels.usedBytes(), largestFit()]).toEqual([0, whole]);
});
