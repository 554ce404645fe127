import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { operatorsFor } from "../../src/onnx/ops/table.js";
import { effort } from "../support/effort.js";
import { collectGarbage } from "../support/garbage.js";
import { ndError, seeded } from "../support/helpers.js";
import { floats, integers, message, model, randomTensor, scalar, tensor, withSession } from "./models.js";

const refuses = (bytes, code, text) => expect(loadOnnx(bytes)).rejects.toThrow(ndError(code, text));

function smallNetwork() {
  const random = seeded(1);
  const branch = { nodes: [["k = Constant", { value: scalar(2) }], "b = Mul r k"], outputs: ["b"] };
  return model({
    inputs: { x: ["float32", ["batch", 2, 4]] },
    nodes: [
      ["c = Conv x w", { pads: [1, 1] }],
      "r = Clip c low",
      "n = Size x",
      ["any = Cast n", { to: 9 }],
      ["i = If any", { then_branch: branch, else_branch: branch }],
      "f = Reshape i shape",
      "y = MatMul f m",
    ],
    weights: {
      w: randomTensor(random, [2, 2, 3]),
      low: scalar(0),
      shape: integers(0, -1),
      m: randomTensor(random, [8, 1]),
    },
  });
}

test("every kind of source gives the same graph, with the declared inputs", async () => {
  const bytes = smallNetwork();
  const results = [];
  for (const source of [
    bytes,
    bytes.slice().buffer,
    new Blob([bytes]),
    new Response(bytes),
    gzipSync(bytes),
    new Blob([bytes]).stream(),
  ]) {
    await withSession(source, (session, graph) => {
      expect(graph.inputs).toEqual([{ name: "x", dtype: "float32", shape: ["batch", 2, 4] }]);
      results.push(session.run({ x: nd.full([3, 2, 4], 1, { dtype: "float32" }) }).y.toArray());
      expect(() => session.run({ x: nd.zeros([3, 2, 4]) })).toThrow(
        ndError("dtype", /must be float32 \[batch, 2, 4\]/),
      );
    });
  }
  expect(results).toEqual(Array(6).fill(results[0]));
});

test("the graph does not keep the file's bytes", async () => {
  const loadAndWatch = async (bytes) => [await loadOnnx(bytes), new WeakRef(bytes.buffer)];
  const [loaded, file] = await loadAndWatch(smallNetwork());
  using _graph = loaded;
  await collectGarbage();
  expect(file.deref()).toBeUndefined();
});

test("all that is missing is listed at once, from subgraphs too", async () => {
  const body = { nodes: ["z = Zeta x", "y = Zeta z"] };
  const nodes = ["a = Alpha x", ["b = Loop a", { body }], "c = com.example.Relu b", "y = Gelu c"];
  await refuses(
    model({ nodes, inputs: { x: ["bfloat16"], s: ["string"] } }),
    "unsupported",
    /ops Alpha, Gelu \(at opset 17; supported from 20\), Zeta, com.example.Relu; the element type string$/,
  );
});

test("what could change the meaning of a node is refused", async () => {
  await refuses(model({ nodes: ["y = Add x x"], opset: 6 }), "unsupported", /Add \(at opset 6/);
  await refuses(model({ nodes: ["y = Add x x"], opset: 99 }), "unsupported", /opset 99/);
  await refuses(model({ nodes: [["y = Add x x", { broadcast: 1 }]] }), "unsupported", /Add node "y".*"broadcast"/);
  await refuses(model({ nodes: [["y = Cast x", { to: 17 }]] }), "unsupported", /float8e4m3fn/);
  await refuses(
    model({ nodes: ["y = Dropout x _ on"], weights: { on: tensor("bool", [], [1]) } }),
    "unsupported",
    /training/,
  );
  await refuses(model({ nodes: ["y, m, v = BatchNormalization x x x x x"] }), "unsupported", /training/);
});

test("a malformed graph is refused, with the node", async () => {
  await refuses(model({ nodes: ["y = Neg b", "a = Add x b", "b = Abs a"] }), "format", /cycle: the Abs node "b"/);
  const branch = { outputs: ["y"] };
  await refuses(model({ nodes: [["y = If x", { then_branch: branch, else_branch: branch }]] }), "format", /cycle/);
  await refuses(model({ nodes: ["y = Neg z"] }), "format", /Neg node "y": "z" is read, but nothing defines it/);
  await refuses(model({ nodes: ["y = Neg x", "y = Abs x"] }), "format", /"y" is defined twice/);
  await refuses(model({ nodes: ["y = Add x _"] }), "format", /takes 2 inputs, got 1/);
  await refuses(model({ nodes: ["y, z = Neg x"] }), "format", /at most 1 outputs/);
  await refuses(model({ nodes: ["y = Concat x x"] }), "format", /axis is missing/);
  await refuses(model({ nodes: [["y = Softmax x", { axis: "last" }]] }), "format", /axis must be of type integer/);
  await refuses(model({ weights: { y: tensor("float32", [2 ** 40], [1]) } }), "format", /data for 1 float32 elements/);
  await refuses(model({ weights: { y: tensor("float32", [-1], []) } }), "format", /shape \[-1\]/);
});

test("nodes may come in any order, and a chain may be long", async () => {
  const nodes = Array.from({ length: 20_001 }, (_, index) => `v${index + 1} = Neg v${index}`).reverse();
  await withSession(model({ nodes, inputs: { v0: ["float32"] }, outputs: ["v20001"] }), (session) => {
    expect(session.run({ v0: floats([1]) }).v20001.toArray()).toEqual([-1]);
  });
});

test("runaway nesting is refused", async () => {
  let graph = new Uint8Array(0);
  for (let depth = 0; depth < 3000; depth++) graph = message([[1, [[5, [[6, graph]]]]]]);
  await refuses(message([[7, graph]]), "limit", /nest more than/);
});

test("the highest of a model's opsets counts, and a graph that is given in two parts is one", async () => {
  const first = model({ opset: 11, nodes: ["s = Softmax x"], outputs: [] });
  const second = model({ opset: 13, nodes: ["y = Neg s"], inputs: {} });
  await withSession(new Blob([first, second]), (session) => {
    // At opset 11, all four would share the sum.
    expect(session.run({ x: floats([3, 3, 3, 3], [1, 2, 2]) }).y.toTypedArray()).toEqual(
      new Float32Array(4).fill(-0.5),
    );
  });
});

test("a file large enough to have its fields counted first is read in full", async () => {
  const w = {
    tensor: [
      [1, 2 ** 21 + 1],
      [2, 1],
      [4, new Uint8Array(new Float32Array(2 ** 21 + 1).fill(3).buffer)],
    ],
  };
  await withSession(model({ nodes: [["y = ReduceMax w", { axes: [-1] }]], weights: { w }, inputs: {} }), (session) => {
    expect(session.run().y.toArray()).toEqual([3]);
  });
});

test("64-bit integers keep every bit", async () => {
  const varints = Uint8Array.from([
    ...Array(8).fill(0xff),
    0x7f,
    ...Array(9).fill(0x80),
    1,
    0x81,
    ...Array(6).fill(0x80),
    0x10,
  ]);
  await withSession(
    model({
      weights: {
        y: {
          tensor: [
            [1, 3],
            [2, 7],
            [7, varints],
          ],
        },
      },
    }),
    (session) => {
      expect(session.run().y.toArray()).toEqual([2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n]);
    },
  );
});

test("a file that is cut short, or is no model, is refused", async () => {
  const bytes = smallNetwork();
  // The last field names a domain that this model does not use, and the file is whole without it.
  const wholeAt =
    bytes.length -
    message([
      [
        8,
        [
          [1, "com.microsoft"],
          [2, 1],
        ],
      ],
    ]).length;
  for (let length = 0; length < bytes.length; length++) {
    if (length !== wholeAt) await refuses(bytes.subarray(0, length), "format", /^loadOnnx/);
  }
  await refuses(new Blob(["some other file"]), "format", /damaged/);
  await refuses(new Blob(["version https://git-lfs.github.com/spec/v1"]), "unsupported", /Git LFS pointer/);
  await refuses(nd.encodeAll({}), "format", /not an ONNX model, but a file in the zip format/);
  await refuses("no-such-model.onnx", "io", /no-such-model.onnx/);
  await refuses(42, "argument", /expected a path/);
});

test("a file with any bytes changed runs, or fails with an error of ours", async () => {
  const bytes = smallNetwork();
  const changes = fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(changes, async (pairs) => {
    const damaged = bytes.slice();
    for (const [at, byte] of pairs) damaged[at] = byte;
    await withSession(damaged, (session) => void session.run({ x: nd.zeros([1, 2, 4], { dtype: "float32" }) })).catch(
      (error) => {
        if (!(error instanceof nd.NdError) || error.code === "internal") throw error;
      },
    );
  });
  await fc.assert(property, { numRuns: effort(600, 20_000) });
});

test("an output that is listed twice is one output", () =>
  withSession(model({ nodes: ["y = Neg x"], outputs: ["y", "y"] }), (session, graph) => {
    expect(graph.outputs.map(({ name }) => name)).toEqual(["y"]);
    expect(session.run({ x: floats([1]) }).y.toArray()).toEqual([-1]);
  }));

test("each operator is found in its own family, and no other family is fetched for it", async () => {
  const whole = await operatorsFor();
  const sizes = new Set();
  for (const type of whole.operators.keys()) {
    const { operators } = await operatorsFor([type]);
    expect(operators.has(type), type).toBe(true);
    sizes.add(operators.size);
  }
  // The common operators alone, and with each of the three families.
  expect(sizes.size).toBe(4);
});
