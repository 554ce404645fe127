import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { host } from "#host";
import * as nd from "../../src/index.js";
import { linkGenerated, memoryImport } from "../../src/runtime/generated.js";
import { largestFit, ndError, useMemoryLimit, useThreads } from "../support/helpers.js";

const [GET, CONST, ADD, MULTIPLY, STORE, END, ATOMIC] = [0x20, 0x41, 0x6a, 0x6c, 0x36, 0x0b, 0xfe];

function sized(bytes) {
  const length = [];
  for (let rest = bytes.length; length.length === 0 || rest > 0; rest >>>= 7) {
    length.push((rest & 127) | (rest > 127 ? 128 : 0));
  }
  return length.concat(bytes);
}

/** A module whose `chunk` has this body, with `padding` bytes that do nothing. */
function moduleOf(body, padding = 0) {
  const name = sized([...Buffer.from("chunk")]);
  const sections = [
    [1, [1, 0x60, 2, 0x7f, 0x7f, 0]],
    [2, [1, ...memoryImport()]],
    [3, [1, 0]],
    [7, [1, ...name, 0, 0]],
    [10, [1, ...sized([0, ...body, END])]],
    [0, Array(padding + 1).fill(0)],
  ];
  return Uint8Array.from(
    [0, 97, 115, 109, 1, 0, 0, 0].concat(...sections.map(([id, each]) => [id].concat(sized(each)))),
  );
}

/** Stores `value`, which is below 64, in the chunk's own word. */
const storing = (value) => [GET, 0, GET, 1, CONST, 4, MULTIPLY, ADD, CONST, value, STORE, 2, 0];

/** Adds one to the word at `context` and waits until it is 2, so a job of two chunks ends only if two threads run it. */
const MEETING = [
  ...[GET, 0, CONST, 1, ATOMIC, 0x1e, 2, 0, 0x1a],
  ...[0x03, 0x40, GET, 0, ATOMIC, 0x10, 2, 0, CONST, 2, 0x47, 0x0d, 0, END],
];

function link(body, padding) {
  const module = linkGenerated(moduleOf(body, padding));
  onTestFinished(() => module.dispose());
  return module;
}

function expectFill(module, value, spread = true) {
  using words = nd.zeros([100], { dtype: "int32" });
  module.runChunks(words.address, 99, spread);
  expect(words.toArray()).toEqual([...Array(99).fill(value), 0]);
}

function expectWorkerToRun(module, value) {
  using words = nd.zeros([3], { dtype: "int32" });
  module.runChunks(words.address, 2, true);
  expect(words.toArray()).toEqual([2, value, value]);
}

/** Meets the other thread, and then stores `value` in the word after the chunk's own. */
const meetingAndStoring = (value) => [...MEETING, ...storing(value).slice(0, -1), 4];

test("a generated module is called a chunk at a time, and outlasts shutdown", () => {
  const module = link(storing(7));
  for (const spread of [false, true]) {
    expectFill(module, 7, spread);
    nd.shutdown();
  }
});

test("a worker runs each module's own code, while modules come and go and the store starts afresh", async () => {
  await useThreads(2);
  const lasting = link(meetingAndStoring(63));
  for (let value = 1; value < 40; value++) {
    const module = linkGenerated(moduleOf(meetingAndStoring(value), 200_000));
    expectWorkerToRun(module, value);
    if (value % 7 === 0) expectWorkerToRun(lasting, 63);
    module.dispose();
  }
});

test("jobs of different modules can follow each other at once", async () => {
  await useThreads(3);
  for (let round = 0; round < 300; round++) {
    const module = linkGenerated(moduleOf(storing(round % 64)));
    expectFill(module, round % 64);
    module.dispose();
  }
});

test("the caller works alone on a module that is too large to publish", async () => {
  await useThreads(2);
  expectFill(link(storing(5), 2 ** 21), 5);
});

test("the caller works alone while there is no memory to publish in", () => {
  nd.shutdown();
  nd.configure({ threads: 2 });
  const startWorker = vi.spyOn(host, "startWorker");
  onTestFinished(() => void vi.restoreAllMocks().unstubAllGlobals());
  const module = link(storing(5));
  vi.stubGlobal("SharedArrayBuffer", function refuse() {
    throw new RangeError("Array buffer allocation failed");
  });
  expectFill(module, 5);
  expect(startWorker).not.toHaveBeenCalled();
  vi.unstubAllGlobals();
  expectFill(module, 5);
  expect(startWorker).toHaveBeenCalledOnce();
});

test("publishing takes no linear memory", async () => {
  useMemoryLimit(2 ** 22);
  await useThreads(2);
  const whole = largestFit();
  expectWorkerToRun(link(meetingAndStoring(1), 50_000), 1);
  expect(largestFit()).toBe(whole);
});

test.each([1, 3])("a trap on one of %i threads fails that job alone", async (threads) => {
  await useThreads(threads);
  const [trapping, sound] = [link([0x00]), link(storing(3))];
  for (let round = 0; round < 5; round++) {
    expect(() => trapping.runChunks(0, 50, true)).toThrow(ndError("internal", /trapped/));
    expectFill(sound, 3);
    await sleep(1);
  }
});

test("bytes that are no module are an internal error", () => {
  expect(() => linkGenerated(Uint8Array.of(1, 2, 3))).toThrow(ndError("internal", /does not compile/));
});
