// The entry point "ndwasm/ort": the API of onnxruntime-web and onnxruntime-node.
import { env } from "./env.js";
import { InferenceSession } from "./session.js";
import { Tensor } from "./tensor.js";

export type { Env } from "./env.js";
export type { Tensor as OnnxValue, TensorConstructor, TypedTensor } from "./tensor.js";
export { env, InferenceSession, Tensor };

/** The same three, for `import ort from "ndwasm/ort"`. */
const ort = { env, InferenceSession, Tensor };
export default ort;
