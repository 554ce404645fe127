// What a server does with a model: extend it, look inside it, and share its weights between threads.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";
import { floats, model, tensor, withSession } from "./models.js";

const SMALL = model({
  inputs: { x: ["float32", ["batch", 2]] },
  nodes: ["product = MatMul x w", "hidden = Relu product", "y = Neg hidden"],
  weights: { w: tensor("float32", [2, 2], [1, -1, 1, -1]) },
});

test("a loaded graph takes more ops, on its inputs, outputs and inner values", async () => {
  using graph = await loadOnnx(SMALL);
  expect([graph.value("x").dtype, graph.value("x").shape]).toEqual(["float32", ["batch", 2]]);
  graph.output("z", graph.sum(graph.add(graph.multiply(graph.value("hidden"), graph.value("y")), graph.value("x"))));
  expect(() => graph.value("none")).toThrow(ndError("argument", /no value "none"/));
  using session = new nd.Session(graph);
  expect(session.outputs.map(({ name }) => name)).toEqual(["y", "z"]);
  expect(nd.scope(() => session.run({ x: floats([[1, 2]]) }).z.item())).toBe(-6);
});

test("an inner value is given by its name, and one that is fused needs keep", async () => {
  const ask = (name) => (session) => session.run({ x: floats([[1, 2]]) }, { outputs: [name, "y"] })[name].toArray();
  expect(await withSession(SMALL, ask("hidden"))).toEqual([[3, 0]]);
  await expect(withSession(SMALL, ask("product"))).rejects.toThrow(ndError("argument", /\{ keep: \["product"\] \}/));
  expect(await withSession(SMALL, ask("product"), { keep: ["product"] })).toEqual([[3, -3]]);
  expect((await withSession(SMALL, ask("w"), { keep: ["w"] })).flat()).toEqual([1, -1, 1, -1]);
  await expect(loadOnnx(SMALL, { keep: ["none"] })).rejects.toThrow(ndError("argument", /no value "none"/));
});

const WIDTH = 256;
const LAYERS = 16;
const ROWS = 4096;
const WEIGHT_BYTES = 4 * WIDTH * (LAYERS * WIDTH + ROWS);

/** An embedding, which stays as it is, and dense layers, which are packed. */
function largeModel(seed) {
  const matrix = (rows, salt) =>
    tensor(
      "float32",
      [rows, WIDTH],
      new Float32Array(rows * WIDTH).map((_, at) => Math.sin(((at * at) % 8191) + salt) / 8),
    );
  const layers = Array.from({ length: LAYERS }, (_, layer) => layer);
  return model({
    inputs: { x: ["int64"] },
    nodes: ["h0 = Gather table x", ...layers.map((layer) => `h${layer + 1} = MatMul h${layer} w${layer}`)],
    weights: { table: matrix(ROWS, -1), ...Object.fromEntries(layers.map((n) => [`w${n}`, matrix(WIDTH, n * seed)])) },
    outputs: [`h${LAYERS}`],
  });
}

const answerOf = (session) => Object.values(session.run({ x: nd.array([7n]) }))[0].toArray();

test("four workers that load one file at once hold its weights once, even while they load", {
  tags: "slow",
}, async () => {
  const [path, bytes] = [join(temporaryFolder(), "model.onnx"), largeModel(1)];
  writeFileSync(path, bytes);
  const serve = async (nd, { ticket, path, gate }) => {
    nd.attach(ticket);
    const graph = await nd.onnx.loadOnnx(path, { stash: nd.stash("weights") });
    const session = new nd.Session(graph);
    const answer = nd.scope(() => Object.values(session.run({ x: nd.array([7n]) }))[0].toArray());
    Atomics.add(gate, 0, 1);
    while (Atomics.load(gate, 0) < 4) await new Promise((resolve) => setTimeout(resolve, 5));
    session.dispose();
    graph.dispose();
    return answer;
  };
  nd.shutdown();
  using stash = nd.stash("weights");
  const input = { ticket: nd.share(), path, gate: new Int32Array(new SharedArrayBuffer(4)) };
  const answers = await Promise.all([0, 1, 2, 3].map(() => inWorker(serve, input)));
  expect(nd.memory().reservedBytes).toBeLessThan(1.3 * WEIGHT_BYTES);
  expect(stash.size).toBe(LAYERS + 1);
  expect(answers).toEqual(Array(4).fill(await withSession(bytes, answerOf)));
});

test("models in one stash share only the weights that are equal, and outlast it", async () => {
  const [first, second] = [1, 2].map(largeModel);
  const stash = nd.stash("two models");
  using graph = await loadOnnx(first, { stash });
  const expected = await withSession(second, answerOf);
  expect(await withSession(second, answerOf, { stash })).toEqual(expected);
  // The table, and the layers whose salts are 0 to 15 or 0, 2 … 30.
  expect(stash.size).toBe(1 + 24);

  // An entry with other bytes under a weight's key is not taken for it.
  nd.scope(() => {
    for (const key of stash.keys()) stash.put(key, nd.zerosLike(stash.peek(key)));
  });
  expect(await withSession(second, answerOf, { stash })).toEqual(expected);

  stash.dispose();
  using session = new nd.Session(graph);
  expect(nd.scope(() => answerOf(session))).toEqual(await withSession(first, answerOf));
  await expect(loadOnnx(first, { stash })).rejects.toThrow(ndError("disposed"));
  await expect(loadOnnx(first, { stash: "weights" })).rejects.toThrow(ndError("argument", /must be a stash/));
});
