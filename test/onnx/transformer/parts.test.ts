// `runAsync` cuts a long kernel into parts, which must give the bits that it gives whole.
import { expect, test } from "vitest";
import { TYPES } from "../../../src/dtype.js";
import * as nd from "../../../src/index.js";
import { currentMode, inMode } from "../../../src/ndarray/dispatch.js";
import { attention } from "../../../src/nn/transformer/attention.js";
import { blockDense, packBlockDense, zeroPointsFor } from "../../../src/nn/transformer/block-dense.js";
import { linearAttention } from "../../../src/nn/transformer/linear-attention.js";
import { SEED } from "../../support/effort.js";
import { scoped } from "../../support/helpers.js";

function expectSameInParts(compute) {
  let count = 0;
  const defer = (call) => {
    if (!call.op.split) return false;
    for (const output of call.outputs) output.allocation.acquire();
    const parts = call.op.split(call);
    count += parts.length;
    for (const part of parts) call.op.kernel(part);
    return true;
  };
  const inParts = inMode({ ...currentMode(), tracer: { defer, beforeAccess() {} } }, compute);
  expect(count).toBeGreaterThan(1);
  for (const [at, whole] of compute().entries()) expect(nd.arrayEqual(inParts[at], whole)).toBe(true);
}

function drawing() {
  const random = nd.defaultRng(SEED);
  return (...shape) => random.uniform(shape, { dtype: "float32" });
}

test.for([
  [520, 2100, true],
  [130, 8200, false],
])(
  "a product of %i rows and %i columns",
  scoped(([rows, columns, roundsToBytes]) => {
    const draw = drawing();
    const form = { depth: 1024, columns, bits: 4, blockSize: 32, roundsToBytes };
    const layer = { ...form, type: TYPES.float32, zeroPoints: zeroPointsFor(4, undefined) };
    const panels = packBlockDense(layer, nd.multiply(draw(columns, 512), 255).astype("uint8"), draw(columns, 32));
    const [x, bias] = [draw(rows, 1024), draw(columns)];
    expectSameInParts(() => [blockDense(layer, x, panels, bias)]);
  }),
);

test(
  "attention",
  scoped(() => {
    const draw = drawing();
    const [q, k, v, biases] = [draw(2, 3, 1210, 64), draw(2, 1, 2400, 64), draw(2, 1, 2400, 64), draw(1210, 2400)];
    const spans = nd.array([1190, 2400, 0, 1000], { dtype: "int32", shape: [2, 2] });
    expectSameInParts(() => attention(q, k, v, { biases, spans, isCausal: true, window: 200 }));
  }),
);

test(
  "linear attention",
  scoped(() => {
    const draw = drawing();
    const [q, k, v, decays] = [128, 128, 128, 1].map((width) => draw(2, 5500, width));
    const state = draw(2, 1, 128, 128);
    expectSameInParts(() => linearAttention({ state, q, k, v, decays }, 1));
  }),
);
