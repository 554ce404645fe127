// The public names of this folder.
export type { ArrayJson, ArrayProxy } from "../ndarray/proxy.js";
export { fromProxy, toProxy } from "../ndarray/proxy-arrays.js";
export type { Source } from "./source.js";
