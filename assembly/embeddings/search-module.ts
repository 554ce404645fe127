// Searching embeddings, which needs none of the trainer.
// @module search relaxed
export { addDirection, findNearest } from "./search";
