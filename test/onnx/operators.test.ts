// Every operator on inputs that it was not made for. The right results are checked in test/oracles.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { operatorFor, supportedTypes } from "../../src/onnx/ops/table.js";
import { drawing, sizeOf } from "../nn/support.js";
import { effort } from "../support/effort.js";
import { model, withSession } from "./models.js";

/** What an operator cannot be built without. */
function drawAttributes(draw, type) {
  const small = draw.integer(-1, 2);
  const required = {
    AveragePool: { kernel_shape: draw.list(draw.integer(1, 2), 0, 2) },
    Cast: { to: draw.integer(1, 13) },
    Concat: { axis: small },
    DepthToSpace: { blocksize: small },
    Einsum: { equation: draw.pick(["ij,jk", "...i->...", "ii", "i,i,i"]) },
    GroupNormalization: { num_groups: small },
    MaxPool: { kernel_shape: draw.list(draw.integer(1, 2), 0, 2) },
    SpaceToDepth: { blocksize: small },
  };
  return required[type] ?? {};
}

function drawArray(draw, common) {
  const shape = draw.pick([common, common, [], [draw.integer(0, 4)], draw.list(draw.integer(0, 4), 0, 3)]);
  const values = draw.list(sizeOf(shape), -2, 3).map((value) => draw.pick([...Array(20).fill(value), NaN, Infinity]));
  const dtype = draw.pick(["float32", "float32", "float32", "int64", "int64", "float16", "uint8", "bool"]);
  return nd.array(Float64Array.from(values), { shape }).astype(dtype);
}

test("whatever its inputs, an operator gives a result or an error of ours, and never changes them", async () => {
  const faults = new Map();
  for (const type of supportedTypes().filter(operatorFor)) {
    const [least, most] = operatorFor(type).inputs;
    for (let seed = 0; seed < effort(3, 100); seed++) {
      const draw = drawing(seed);
      const names = Array.from({ length: draw.integer(least, Math.min(most, 8)) }, (_, index) => `x${index}`);
      const nodes = [[["y =", type, ...names].join(" "), drawAttributes(draw, type)]];
      const bytes = model({ opset: 26, nodes, inputs: Object.fromEntries(names.map((name) => [name, []])) });
      const note = (error) => {
        if (!(error instanceof nd.NdError) || error.code === "internal") faults.set(type, error.stack);
      };
      await withSession(bytes, (session) => {
        for (let run = 0; run < 20; run++) {
          const common = draw.list(draw.integer(0, 4), 1, 2);
          const feeds = Object.fromEntries(names.map((name) => [name, drawArray(draw, common)]));
          const before = JSON.stringify(feeds);
          try {
            session.run(feeds);
          } catch (error) {
            note(error);
          }
          if (JSON.stringify(feeds) !== before) faults.set(type, "it changed an input");
        }
      }).catch(note);
    }
  }
  expect(Object.fromEntries(faults)).toEqual({});
});
