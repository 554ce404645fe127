// Lines from programs for onnxruntime-web. They must compile with that package's types, and with ours.
import * as ort from "ndwasm/ort";
import whole, { InferenceSession, type OnnxValue, Tensor, type TypedTensor } from "ndwasm/ort";

ort.env.wasm.numThreads = 2;
ort.env.wasm.wasmPaths = "/wasm/";
ort.env.logLevel = "error";

const options: ort.InferenceSession.SessionOptions = {
  executionProviders: ["webgpu", { name: "wasm" }],
  graphOptimizationLevel: "all",
  externalData: ["a.bin", { path: "b.bin", data: new Uint8Array(4) }],
};
const session: InferenceSession = await InferenceSession.create("model.onnx", options);
await whole.InferenceSession.create(new ArrayBuffer(8), 0, 8, { intraOpNumThreads: 1 });

const floats: Float32Array = new Tensor("float32", [1, 2], [1, 2]).data;
const ids: TypedTensor<"int64"> = new Tensor("int64", BigInt64Array.of(1n), [1, 1]);
const inferred: Int32Array = new Tensor(new Int32Array(2)).reshape([2, 1]).data;
const flags: Uint8Array = new Tensor([true]).data;
const type: Tensor.Type = session.inputMetadata[0].isTensor ? session.inputMetadata[0].type : "float32";
const data: Tensor.DataType = floats;

const feeds: Record<string, ort.Tensor> = { ids, x: new Tensor(type, data), small: new Tensor("int64", [1, 2]) };
const runOptions: InferenceSession.RunOptions = { tag: "first" };
const results: InferenceSession.OnnxValueMapType = await session.run(feeds, runOptions);
const output: OnnxValue = (await session.run(feeds, { y: null }, { terminate: false })).y;
const logits = (await session.run(feeds, [session.outputNames[0]])).logits.data as Float32Array;
const image: Tensor = await Tensor.fromImage(new ImageData(1, 1), { norm: { mean: [1, 2, 3], bias: 0 } });
console.log(inferred, flags, results.y.dims[0], await output.getData(), logits, image.toDataURL({ format: "RGB" }));
if (feeds.x instanceof Tensor) feeds.x.dispose();
await session.release();
