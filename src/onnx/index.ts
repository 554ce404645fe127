// The entry point "ndwasm/onnx".
export type { ExternalData } from "./external.js";
export { loadOnnx, type OnnxOptions } from "./load.js";
