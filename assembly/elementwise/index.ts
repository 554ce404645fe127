// This folder's exports from the module.
export { applyPacked } from "./packed";
export { applyStrided } from "./strided";
