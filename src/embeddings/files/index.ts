// The public names of this folder.
export { type LoadVectorsOptions, loadVectors } from "./read.js";
export type { LoadedVectors, LoadReport } from "./table.js";
export {
  encodeVectors,
  type SaveVectorsOptions,
  saveVectors,
  type VectorFormat,
  type Word2VecFormat,
} from "./write.js";
