// The public names of this folder.
export type { ArrayJson, ArrayProxy } from "../ndarray/proxy.js";
export { fromProxy, toProxy } from "../ndarray/proxy-arrays.js";
export { loadCsv } from "./csv/load.js";
export type { LoadCsvOptions } from "./csv/options.js";
export type { Table } from "./csv/table.js";
export {
  decode,
  decodeAll,
  decodeStrings,
  type LoadAllOptions,
  type LoadOptions,
  load,
  loadAll,
  loadStrings,
} from "./load.js";
export type { NamedArrays } from "./named.js";
export type { Metadata } from "./safetensors.js";
export {
  type EncodeAllOptions,
  type EncodeOptions,
  encode,
  encodeAll,
  encodeStrings,
  type SaveOptions,
  save,
} from "./save.js";
export type { Source } from "./source.js";
export { decodeStash, encodeStash, loadStash, type SaveStashOptions, saveStash } from "./stash-files.js";
export type { Named, Storable } from "./storable.js";
