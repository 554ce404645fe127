// The public names of this folder.
export { empty, emptyLike, fullLike, ones, onesLike, zerosLike } from "./filled.js";
export { type DiagonalOptions, diag, eye, identity, type MeshgridOptions, meshgrid } from "./grids.js";
export { type ArangeOf, arange, type LinspaceOptions, linspace, type RangeOptions } from "./ranges.js";
