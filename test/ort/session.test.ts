import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as nd from "../../src/index.js";
import ort, { env, InferenceSession, Tensor } from "../../src/ort/index.js";
import { externalTensor, model, tensor } from "../onnx/models.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { onnxruntimeWeb } from "./peer.js";

const TWO_OUTPUTS = model({
  inputs: { x: ["float32", ["batch", 2]] },
  nodes: ["y = MatMul x w", "z = Neg x"],
  weights: { w: tensor("float32", [2, 2], [1, 2, 3, 4]) },
  outputs: ["y", "z"],
});
const ENDLESS = model({
  nodes: [
    [
      "y = Loop _ always x",
      {
        body: {
          inputs: { turn: ["int64", []], goes: ["bool", []], a: ["float32"] },
          nodes: ["still = Identity goes", "b = Neg a"],
          outputs: ["still", "b"],
        },
      },
    ],
  ],
  weights: { always: tensor("bool", [], [1]) },
});

const row = (...values) => new Tensor("float32", values, [1, values.length]);
const listed = (outputs) =>
  Object.entries(outputs).map(([name, { type, dims, data }]) => [name, type, dims, [...data]]);

async function withModel(source, use, options = undefined) {
  const session = await InferenceSession.create(source, options);
  try {
    return await use(session);
  } finally {
    await session.release();
  }
}

test("one program gives the same on onnxruntime-web", async (context) => {
  async function program({ InferenceSession, Tensor }) {
    const padded = new Uint8Array([0, 0, 0, ...TWO_OUTPUTS, 0]).buffer;
    const options = { executionProviders: [{ name: "wasm" }], graphOptimizationLevel: "all", logSeverityLevel: 4 };
    const session = await InferenceSession.create(padded, 3, TWO_OUTPUTS.length, options);
    const x = new Tensor("float32", [1, 1, 0, 2], [2, 2]);
    const runs = [
      await session.run({ x }),
      await session.run({ x }, { tag: "options" }),
      await session.run({ x }, ["z"], { terminate: false }),
      await session.run({ x }, { y: null }),
      await session.run({ x }, { y: null, z: null }),
      await session.run({ x: new Tensor("float32", [], [0, 2]) }),
    ];
    const { inputNames, outputNames, inputMetadata } = session;
    await session.release();
    return { inputNames, outputNames, inputMetadata, runs: runs.map(listed) };
  }
  expect(await program(ort)).toEqual(await program(onnxruntimeWeb(context)));
});

test("a tensor in fetches is filled and returned, as in onnxruntime-node", async () => {
  const memory = new Float32Array(4);
  const y = new Tensor(memory.subarray(1, 3), [1, 2]);
  const outputs = await withModel(TWO_OUTPUTS, (session) => session.run({ x: row(1, 1) }, { y }));
  expect([Object.keys(outputs), outputs.y === y, [...memory]]).toEqual([["y"], true, [0, 4, 6, 0]]);
});

test("it takes the tensors of another copy of onnxruntime-common, and gives its own", async (context) => {
  const x = new (onnxruntimeWeb(context).Tensor)("float32", [1, 0], [1, 2]);
  const { y } = await withModel(TWO_OUTPUTS, (session) => session.run({ x }));
  expect([y instanceof Tensor, y.data]).toEqual([true, Float32Array.of(1, 2)]);
});

test("a result's data is an ordinary array of its own, which outlives the session and the runtime", async () => {
  const { y } = await withModel(TWO_OUTPUTS, (session) => session.run({ x: row(1, 1) }));
  nd.shutdown();
  y.data[0]++;
  expect(structuredClone(y.data, { transfer: [y.data.buffer] })).toEqual(Float32Array.of(5, 6));
});

test("runs that nobody disposes leave nothing in linear memory", () =>
  withModel(TWO_OUTPUTS, async (session) => {
    await session.run({ x: row(0, 0) });
    const { usedBytes } = nd.memory();
    for (let count = 0; count < 100; count++) await session.run({ x: row(count, 1) });
    expect(nd.memory().usedBytes).toBe(usedBytes);
  }));

test("concurrent runs each read their inputs at the call, and release waits for them", async () => {
  const session = await InferenceSession.create(TWO_OUTPUTS);
  const x = row(0, 0);
  const runs = [1, 2, 3].map((value) => {
    x.data[0] = value;
    return session.run({ x });
  });
  await session.release();
  expect((await Promise.all(runs)).map(({ y }) => y.data[1])).toEqual([2, 4, 6]);
  await expect(session.run({ x })).rejects.toThrow(ndError("disposed", /released/));
});

test("a tight loop of short runs lets a timer fire", () =>
  withModel(TWO_OUTPUTS, async (session) => {
    let hasFired = false;
    setTimeout(() => {
      hasFired = true;
    });
    for (let count = 0; count < 100_000 && !hasFired; count++) await session.run({ x: row(1, 1) });
    expect(hasFired).toBe(true);
  }));

test("terminate and signal stop a run, before it or during it", () =>
  withModel(ENDLESS, async (session) => {
    const feeds = { x: row(1) };
    await expect(session.run(feeds, { terminate: true })).rejects.toThrow(ndError("aborted"));
    const options = {};
    setTimeout(() => Object.assign(options, { terminate: true }), 20);
    await expect(session.run(feeds, ["y"], options)).rejects.toThrow(ndError("aborted"));
    await expect(session.run(feeds, { signal: AbortSignal.timeout(20) })).rejects.toThrow(ndError("aborted"));
  }));

test("float16 goes in as bits or as floats, and comes out in the class that the host has", async () => {
  const Half = globalThis.Float16Array ?? Uint16Array;
  const [given, negated] = [Uint16Array.of(0x3c00, 0xc100), Uint16Array.of(0xbc00, 0x4100)];
  await withModel(model({ inputs: { x: ["float16"] }, nodes: ["y = Neg x"] }), async (session) => {
    for (const data of [given, new Half(given.buffer)]) {
      const { y } = await session.run({ x: new Tensor("float16", data) });
      expect([y.type, y.data]).toEqual(["float16", new Half(negated.buffer)]);
    }
  });
});

test("4-bit inputs are unpacked, and any byte but zero is true", async () => {
  const through = (dtype, x) =>
    withModel(model({ inputs: { x: [dtype] }, nodes: [["y = Cast x", { to: 6 }]] }), async (session) => [
      ...(await session.run({ x })).y.data,
    ]);
  expect(await through("int8", new Tensor("int4", Uint8Array.of(0x8f, 0x07), [3]))).toEqual([-1, -8, 7]);
  expect(await through("uint8", new Tensor("uint4", Uint8Array.of(0x8f, 0x07), [3]))).toEqual([15, 8, 7]);
  expect(await through("bool", new Tensor("bool", Uint8Array.of(0, 1, 255)))).toEqual([0, 1, 1]);
});

test("external data is found beside the model, or given in any of onnxruntime's ways", async () => {
  const bytes = model({ nodes: ["y = Add x w"], weights: { w: externalTensor([2], { location: "w.bin" }) } });
  const data = new Uint8Array(Float32Array.of(10, 20).buffer);
  const folder = temporaryFolder();
  const [modelPath, dataPath] = ["model.onnx", "w.bin"].map((name) => join(folder, name));
  writeFileSync(modelPath, bytes);
  writeFileSync(dataPath, data);
  const sum = async (session) => [...(await session.run({ x: row(1, 2) })).y.data];
  expect(await withModel(modelPath, sum)).toEqual([11, 22]);
  for (const source of [data, data.buffer, new Blob([data]), dataPath]) {
    for (const path of ["w.bin", "./w.bin"]) {
      expect(await withModel(bytes, sum, { externalData: [{ path, data: source }] })).toEqual([11, 22]);
    }
  }
  await expect(InferenceSession.create(bytes)).rejects.toThrow(ndError("argument", /externalData/));
});

test("env.wasm.numThreads sets the threads, and otherwise intraOpNumThreads does", async () => {
  const { threads } = nd.info();
  onTestFinished(() => {
    env.wasm.numThreads = undefined;
    nd.configure({ threads });
  });
  const threadsWith = (options) => withModel(TWO_OUTPUTS, () => nd.info().threads, options);
  expect(await threadsWith({ intraOpNumThreads: 3 })).toBe(3);
  env.wasm.numThreads = 1;
  expect(await threadsWith({ intraOpNumThreads: 3 })).toBe(1);
});

test("options that mean nothing here are accepted, but not a GPU alone", async () => {
  const shapeWith = (options) => withModel(TWO_OUTPUTS, (session) => session.inputMetadata[0].shape, options);
  expect(await shapeWith({ executionProviders: ["webgpu", "cpu"], enableGraphCapture: true })).toEqual(["batch", 2]);
  expect(await shapeWith({ executionProviders: [], freeDimensionOverrides: { batch: 4 } })).toEqual([4, 2]);
  await expect(shapeWith({ executionProviders: ["webgpu"] })).rejects.toThrow(ndError("unsupported", /add "cpu"/));
});

test("a model in the .ort format is refused by name", async () => {
  const bytes = new TextEncoder().encode(`\x14\0\0\0ORTM${"\0".repeat(64)}`);
  await expect(InferenceSession.create(bytes)).rejects.toThrow(ndError("unsupported", /load the \.onnx file/));
});

test("a bad run names its cause, and the session goes on", () =>
  withModel(TWO_OUTPUTS, async (session) => {
    const x = row(1, 1);
    const short = Object.assign(row(1, 1), { dims: [2, 2] });
    const cases = [
      [[{}], "argument", /"x" is missing/],
      [[[x]], "argument", /feeds must be an object/],
      [[{ x: x.data }], "argument", /"x" must be a Tensor/],
      [[{ x: row(1, 2, 3) }], "shape", /must be float32 \[batch, 2\]/],
      [[{ x: short }], "shape", /4 elements/],
      [[{ x: new Tensor("int32", [1, 1], [1, 2]) }], "dtype", /got int32/],
      [[{ x: new Tensor(["a"]) }], "unsupported", /strings/],
      [[{ x }, []], "argument", /at least one output/],
      [[{ x }, ["w0"]], "argument", /no output "w0"/],
      [[{ x }, { y: row(0, 0, 0) }], "shape", /\[1, 2\], but its tensor in fetches is float32 \[1, 3\]/],
      [[{ x }, null], "argument", /must be an object/],
      [[{ x }, { activeLoraAdapters: [{}] }], "unsupported", /LoRA/],
    ];
    for (const [values, code, message] of cases)
      await expect(session.run(...values)).rejects.toThrow(ndError(code, message));
    expect((await session.run({ x })).y.data).toEqual(Float32Array.of(4, 6));
  }));

test("a sequence among the outputs is refused, unless fetches leaves it out", () =>
  withModel(model({ nodes: ["s = SequenceConstruct x x", "y = Neg x"], outputs: ["s", "y"] }), async (session) => {
    await expect(session.run({ x: row(1) })).rejects.toThrow(ndError("unsupported", /"s" is not a tensor/));
    expect((await session.run({ x: row(1) }, ["y"])).y.data[0]).toBe(-1);
  }));
