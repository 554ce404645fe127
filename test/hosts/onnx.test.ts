// ONNX models from the installed package: on each host, and by the command.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { floats, model, tensor } from "../onnx/models.js";
import { temporaryFolder } from "../support/helpers.js";
import { attemptNdwasm, HOSTS, runOnHost } from "./support.js";

const NETWORK = model({
  inputs: { x: ["float32", ["batch", 2]] },
  nodes: ["p = MatMul x w", "r = Relu p", "y = Neg r"],
  weights: { w: tensor("float32", [2, 2], [1, -2, 3, 4]) },
});

test.for(HOSTS)("a model runs on %s, while the memory grows under its cache", async (host, context) => {
  const program = async (nd, bytes) => {
    const session = new nd.Session(await nd.onnx.loadOnnx(Uint8Array.from(bytes)));
    return [1, 1 << 21, 1].map((batch) => {
      const { y } = session.run({ x: nd.full([batch, 2], 1, { dtype: "float32" }) });
      return [y.slice(-1).toArray(), session.stats().misses];
    });
  };
  expect(await runOnHost(context, host, program, [...NETWORK])).toEqual([1, 1, 0].map((misses) => [[-4, -2], misses]));
});

test("ndwasm run writes the outputs, or one line that says why not", async () => {
  const folder = temporaryFolder();
  const ndwasm = (...words) => attemptNdwasm(folder, words);
  writeFileSync(join(folder, "model.onnx"), NETWORK);
  using x = floats([[1, 1]]);
  await nd.save(join(folder, "inputs.npz"), { x });
  await nd.save(join(folder, "wrong.npz"), { z: x });

  const failed = ndwasm("run", "model.onnx", "wrong.npz", "-o", "outputs.npz");
  expect(failed.stderr).toBe('error: run: there is no input "z"; the graph expects "x": float32 [batch, 2]\n');
  expect([failed.status, existsSync(join(folder, "outputs.npz"))]).toEqual([1, false]);

  const { stdout, status } = ndwasm("run", "model.onnx", "inputs.npz", "-o", "outputs.npz", "--profile");
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^y: float32 \[1, 2\]\n.*1 × MatMul\+Relu/s)]);
  using y = await nd.load(join(folder, "outputs.npz"), { name: "y" });
  expect(y.toArray()).toEqual([[-4, -2]]);

  await nd.save(join(folder, "x.npy"), x);
  expect(ndwasm("run", "model.onnx", "x.npy", "-o", "y.npy").stderr).toBe("");
  using lone = await nd.load(join(folder, "y.npy"));
  expect(lone.toArray()).toEqual([[-4, -2]]);
});

test("ndwasm inspect describes a model, even one that cannot be run, and names the damage in a broken one", () => {
  const folder = temporaryFolder();
  const ndwasm = (...words) => attemptNdwasm(folder, words);
  writeFileSync(join(folder, "model.bin"), NETWORK);
  writeFileSync(join(folder, "odd.onnx"), model({ nodes: ["y = Zeta x"] }));
  writeFileSync(join(folder, "cut.onnx"), NETWORK.subarray(0, 40));

  expect(ndwasm("inspect", "model.bin").stdout.split("\n  ")).toEqual([
    "model.bin: ONNX model, opset 17, 3 nodes, 16 bytes of weights",
    "input x: float32 [batch, 2]",
    "output y: any dtype of any shape",
    "ops: MatMul 1, Neg 1, Relu 1\n",
  ]);
  expect(JSON.parse(ndwasm("inspect", "odd.onnx", "--json").stdout).unsupported).toEqual(["the op Zeta"]);
  expect(ndwasm("inspect", "cut.onnx").stderr).toMatch(/^error: inspect: "cut.onnx": the protobuf is damaged/);
  expect(ndwasm("convert", "model.bin", "model.npz").stderr).toMatch(/is an ONNX model/);
});
