import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { engine } from "../../src/runtime/runtime.js";
import { BLOCK_OVERHEAD, largestFit, useMemoryLimit } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";

const HEADER = 16;
const costOf = (bytes) => BLOCK_OVERHEAD + Math.max(Math.ceil(bytes / 16) * 16, 16);

const steps = fc.array(
  fc.record({
    action: fc.constantFrom("allocate", "allocate", "allocate", "release", "release", "retain", "resize"),
    bytes: fc.oneof(fc.nat(64), fc.nat(5000), fc.nat(600_000)),
    pick: fc.nat(),
  }),
  { maxLength: 150, size: "max" },
);

/** Runs the steps beside a list of live blocks, each marked at both ends. */
function followModel(script, lowest) {
  const { kernels } = engine();
  const usedBefore = kernels.usedBytes();
  const blocks = [];
  const memory = () => engine().viewUpTo(kernels.reservedBytes());
  const endsOf = ({ address, bytes }) => (bytes > 0 ? [address, address + bytes - 1] : []);
  const mark = (block) => {
    for (const at of endsOf(block)) memory().setUint8(at, block.mark);
  };
  for (const [turn, { action, bytes, pick }] of script.entries()) {
    const block = blocks[pick % blocks.length];
    if (action === "allocate") {
      const address = kernels.allocate(bytes) >>> 0;
      if (address) mark(blocks[blocks.push({ address, bytes, owners: 1, mark: turn + 1 }) - 1]);
    } else if (block && action === "retain") {
      kernels.retain(block.address);
      block.owners++;
    } else if (block && action === "release") {
      kernels.release(block.address);
      if (--block.owners === 0) blocks.splice(blocks.indexOf(block), 1);
    } else if (block && kernels.resize(block.address, bytes)) {
      mark(Object.assign(block, { bytes }));
    } else if (block) {
      expect(bytes).toBeGreaterThan(block.bytes);
    }
    blocks.sort((a, b) => a.address - b.address);
    const limitOf = (index) => (blocks[index + 1]?.address ?? kernels.reservedBytes()) - HEADER;
    const isSound = (each, index) =>
      each.address % 16 === 0 &&
      each.address >= lowest &&
      each.address + each.bytes <= limitOf(index) &&
      endsOf(each).every((at) => memory().getUint8(at) === each.mark);
    expect(blocks.filter((each, index) => !isSound(each, index))).toEqual([]);
    expect(kernels.usedBytes() - usedBefore).toBe(blocks.reduce((sum, each) => sum + costOf(each.bytes), 0));
  }
  for (const block of blocks) while (block.owners-- > 0) kernels.release(block.address);
}

test.each([
  ["low addresses", 0],
  ["addresses across 2 GiB", 2 ** 31 - 2 ** 20],
  ["addresses up to 4 GiB", 2 ** 32 - 2 ** 22],
])("blocks at %s are aligned and apart, and coalesce completely", (_, ballastBytes) => {
  const limit = ballastBytes + 2 ** 22;
  useMemoryLimit(limit);
  const ballast = engine().allocate(ballastBytes);
  const whole = largestFit();
  expect(whole).toBeGreaterThan(2 ** 21);
  const property = (script) => {
    followModel(script, ballast + ballastBytes);
    expect(largestFit()).toBe(whole);
  };
  fc.assert(fc.property(steps, property), { numRuns: 60 });
  engine().release(ballast);
});

test("a request that cannot fit is refused without growing the memory", () => {
  useMemoryLimit(2 ** 22);
  const { kernels } = engine();
  const reserved = kernels.reservedBytes();
  for (const bytes of [2 ** 22, 2 ** 31, 2 ** 32 - 2 ** 17, 2 ** 32 - 17, 2 ** 32 - 1]) {
    expect(kernels.allocate(bytes)).toBe(0);
  }
  expect(kernels.reservedBytes()).toBe(reserved);
});

test("a hole that fits is used before the memory grows, even behind a smaller one of its size class", () => {
  useMemoryLimit(2 ** 22);
  const { kernels } = engine();
  const [large, fence, small] = [100_000, 1, 99_000].map((bytes) => kernels.allocate(bytes));
  const rest = kernels.allocate(largestFit());
  kernels.release(large);
  kernels.release(small);
  expect(kernels.allocate(100_000)).toBe(large);
  for (const address of [large, fence, rest]) kernels.release(address);
});

test("the last block grows in place along with the memory", () => {
  useMemoryLimit(2 ** 24);
  const { kernels } = engine();
  const address = kernels.allocate(100_000);
  expect([2 ** 20, 2 ** 23, 2 ** 24, 1].map((bytes) => Boolean(kernels.resize(address, bytes)))).toEqual([
    true,
    true,
    false,
    true,
  ]);
  kernels.release(address);
});

test("threads that allocate at once never share a byte, and leave the heap whole", async () => {
  const limit = 2 ** 26;
  useMemoryLimit(limit);
  const common = engine().allocate(8);
  using gate = nd.zeros([1], { dtype: "int32" });
  const churn = (nd, { ticket, common, gate, rank, threads }) => {
    nd.attach(ticket);
    const { kernels } = nd.engine();
    const wordsOf = ({ address, length }) =>
      new Int32Array(nd.engine().viewUpTo(address + length * 4).buffer, address, length);
    let state = rank;
    const random = (bound) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return Math.floor((state / 2 ** 32) * bound);
    };
    Atomics.add(gate, 0, 1);
    while (Atomics.load(gate, 0) < threads) Atomics.wait(gate, 0, Atomics.load(gate, 0), 1);
    const held = new Map();
    let spoiled = 0;
    const free = (place) => {
      const block = held.get(place);
      if (wordsOf(block).some((word) => word !== block.mark)) spoiled++;
      kernels.release(block.address);
      kernels.release(common);
      held.delete(place);
    };
    for (let turn = 0; turn < 60_000; turn++) {
      const place = random(300);
      if (held.has(place)) free(place);
      const length = random(turn % 500 === 0 ? 200_000 : 100);
      held.set(place, { address: nd.engine().allocate(length * 4), length, mark: turn * threads + rank });
      wordsOf(held.get(place)).fill(held.get(place).mark);
      kernels.retain(common);
    }
    for (const place of held.keys()) free(place);
    nd.shutdown();
    return spoiled;
  };
  const input = { ticket: nd.share(), common, gate: gate.data, threads: 4 };
  expect(await Promise.all([0, 1, 2, 3].map((rank) => inWorker(churn, { ...input, rank })))).toEqual([0, 0, 0, 0]);
  engine().release(common);
  gate.dispose();
  const whole = largestFit();
  nd.shutdown();
  expect(whole).toBe(largestFit());
});
