// The public names of this folder.

export type { VectorFormat, Word2VecFormat } from "./formats.js";
export { type LoadVectorsOptions, loadVectors } from "./read.js";
export type { LoadedVectors, LoadReport } from "./table.js";
export {
  encodeVectors,
  type SaveVectorsOptions,
  saveVectors,
} from "./write.js";
