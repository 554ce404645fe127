// The entry point "ndwasm/ort": the API of onnxruntime-web and onnxruntime-node.
import { env } from "./env.js";
import { InferenceSession } from "./session.js";
import { Tensor } from "./tensor.js";

export type { DataTypeMap, ElementOfTensor, TensorData, TensorType } from "./data.js";
export type { Env, WebAssemblyFlags } from "./env.js";
export type {
  ImageFormat,
  ImageOptions,
  ImageSource,
  ImageTensorLayout,
  PerChannel,
  TensorFromImageOptions,
  TensorToImageOptions,
} from "./image.js";
export type { ExternalDataFile, InferenceOptions, InferenceRunOptions } from "./options.js";
export type { Fetches, PortMetadata, Tensors } from "./session.js";
export type {
  DataLocation,
  InferredTensorType,
  Tensor as OnnxValue,
  TensorConstructor,
  TensorSource,
  TypedTensor,
} from "./tensor.js";
export { env, InferenceSession, Tensor };

/** The same three, for `import ort from "ndwasm/ort"`. */
const ort = { env, InferenceSession, Tensor };
export default ort;
