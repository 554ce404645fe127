// The public names of this folder.
export { i0 } from "./bessel.js";
export { type NanToNumOptions, nanToNum } from "./nan-to-num.js";
export { type GeomspaceOptions, geomspace, type LogspaceOptions, logspace } from "./ranges.js";
export * from "./table.js";
