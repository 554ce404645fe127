// The layers of transformers. Arrays are float32, packed in C order and apart from each other, unless a kernel says
// otherwise. No result depends on the thread count.
// @module transformer relaxed
export { attend } from "./attention";
export { multiplyBlocks } from "./block-product";
export { bytesOfPanel, packBlocks } from "./blocks";
export { sumEmbeddings } from "./embed";
export { sweepLinearAttention } from "./linear-attention";
export { rotatePairs } from "./rotary";
