// What the classic script puts in the global `nd`.
import "./methods/index.js";

export * as embeddings from "./embeddings/index.js";
export * from "./index.js";
export * as nn from "./nn/index.js";
export * as onnx from "./onnx/index.js";
export * as ort from "./ort/index.js";
export * as search from "./search/index.js";
