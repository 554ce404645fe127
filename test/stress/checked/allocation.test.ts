// Fails each allocation of each workload in turn. The set-up files then check for leaks, stray writes and kept scratch.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { engine } from "../../../src/runtime/runtime.js";
import { effort } from "../../support/effort.js";
import { ndError, temporaryFolder, useThreads } from "../../support/helpers.js";
import { digestOf, outcomeOf, prepare, variantsOf, workloadNames } from "../workloads/index.js";

const ALL_AFTER = 2 ** 30;

/** Returns whether the call made more than `granted` requests. */
async function failAfter(name, variant, granted, { refusals, scratchToo }) {
  const { kernels } = engine();
  const where = JSON.stringify({ ...variant, expected: undefined, granted, refusals, scratchToo });
  const used = nd.memory().usedBytes;
  let wasRefused = false;
  {
    using prepared = await prepare(name, variant);
    const [inputs, state] = [prepared.inputs(), prepared.state()];
    kernels.refuseRequests(granted, refusals, scratchToo);
    const [settled] = await Promise.allSettled([(async () => prepared.call())()]);
    wasRefused = Boolean(kernels.stopRefusing());
    if (settled.status === "fulfilled") {
      expect([digestOf(settled.value), prepared.state(), prepared.inputs()].join(), where).toBe(variant.expected);
    } else {
      expect(settled.reason, where).toEqual(ndError("out_of_memory"));
      expect(prepared.inputs(), `the inputs, ${where}`).toBe(inputs);
      // A kernel that finds no scratch may have begun to write its destination.
      if (!scratchToo) expect(prepared.state(), `the state, ${where}`).toBe(state);
      if (prepared.state() === state) expect(await outcomeOf(prepared), `the retry, ${where}`).toBe(variant.expected);
    }
  }
  expect(nd.memory().usedBytes - used, `bytes leaked, ${where}`).toBe(0);
  return wasRefused;
}

/** Every request up to the `dense`-th, and then ever fewer. Returns how many attempts met a refusal. */
async function sweep(name, variant, sabotage, dense) {
  let attempts = 0;
  for (let granted = 0; await failAfter(name, variant, granted, sabotage); attempts++) {
    granted += granted < dense ? 1 : granted;
  }
  return attempts;
}

const VIEWS =
  `atleast1d atleast2d atleast3d broadcastArrays broadcastTo diagonal expandDims flip imag moveaxis real rot90 slice
  slidingWindowView split arraySplit squeeze swapaxes transpose unstack`.split(/\s+/);
const ALLOCATE_NOTHING = new RegExp(`^(${VIEWS.join("|")}|encodeStash)\\b(?!.*differentiated)`);

const NAMES = await workloadNames(19);

test.each(NAMES)("%s survives the failure of each allocation", async (name) => {
  let attempts = 0;
  for (const variant of await variantsOf(name, 6, temporaryFolder(), effort(1, 4))) {
    for (const refusals of effort([ALL_AFTER], [ALL_AFTER, 1])) {
      attempts += await sweep(name, variant, { refusals, scratchToo: false }, effort(12, Infinity));
    }
    attempts += await sweep(name, variant, { refusals: 1, scratchToo: true }, effort(4, 500));
  }
  if (!ALLOCATE_NOTHING.test(name)) expect(attempts).toBeGreaterThan(0);
});

// The workloads that are left out run the same kernels as others do, or are too small for threads.
const THREADED = effort(
  ["matmul", "sort", "averaged skip-gram"],
  NAMES.filter((name) => !/, (compiled|differentiated|of complex numbers)$|^ONNX model/.test(name)),
);

test.each(THREADED)("%s survives failures on any of several threads", async (name) => {
  await useThreads(3);
  for (const variant of await variantsOf(name, 200, temporaryFolder(), 1)) {
    await sweep(name, variant, { refusals: 1, scratchToo: true }, effort(4, 8));
  }
});
