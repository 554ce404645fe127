// Random nodes, run here and by onnxruntime-web.
import { expect, test } from "vitest";
import { drawing, sizeOf } from "../nn/support.js";
import { model, randomTensor, tensor, withSession } from "../onnx/models.js";
import { effort } from "../support/effort.js";
import { expectClose, seeded } from "../support/helpers.js";
import { arraysOf, usePeer } from "./onnx-peer.js";

export const random = seeded(1);
export const some = (...shape) => randomTensor(random, shape);
export const list = (...values) => tensor("float32", [values.length], values);

export function inputOf(shape) {
  return { x: { dtype: "float32", shape, data: Float32Array.from({ length: sizeOf(shape) }, () => 4 * random() - 2) } };
}

/** `label` says which case it was, if it fails. */
export async function expectSame(label, runPeer, bytes, runs) {
  const compare = (expected) => (session) => {
    runs.forEach((feeds, index) => {
      const results = session.run(arraysOf(feeds));
      for (const [name, { dtype, shape, data }] of Object.entries(expected[index])) {
        expect([results[name].dtype, results[name].shape]).toEqual([dtype, shape]);
        expectClose(Array.from(results[name].data, Number), Array.from(data, Number), 1e-4);
      }
    });
  };
  try {
    await withSession(bytes, compare(await runPeer(bytes, ...runs)));
  } catch (cause) {
    throw new Error(label, { cause });
  }
}

export const drawShape = (draw, least = 1) => draw.list(draw.integer(least, 4), 1, 5);
export const drawAxis = (draw, shape) => draw.integer(-shape.length, shape.length - 1);
export const drawIndices = (draw, shape, extentAt) =>
  tensor(
    "int64",
    shape,
    Array.from({ length: sizeOf(shape) }, (_, at) => draw.integer(-extentAt(at), extentAt(at) - 1)),
  );

/** A test for each function that draws one node, whose inputs are `x` and then the weights; a null one is absent. */
export function testNodes(nodes) {
  test.for(Object.entries(nodes))("%s agrees whatever its attributes", async ([, drawNode], context) => {
    const runPeer = usePeer(context);
    for (let seed = 0; seed < effort(20, 500); seed++) {
      const { opset, shape, node, weights = [], outputs = ["y"] } = drawNode(drawing(seed));
      const names = weights.map((weight, index) => (weight ? `w${index}` : "_"));
      const named = Object.fromEntries(weights.flatMap((weight, index) => (weight ? [[names[index], weight]] : [])));
      const text = `${outputs.join(", ")} = ${[node[0], "x", ...names].join(" ")}`;
      const bytes = model({ opset, nodes: [[text, node[1]]], weights: named, outputs });
      await expectSame(`seed ${seed}: ${JSON.stringify({ opset, shape, node })}`, runPeer, bytes, [inputOf(shape)]);
    }
  });
}
