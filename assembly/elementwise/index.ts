// This folder's exports from the module.
// @module elementwise static=32768
export { applyPacked } from "./packed";
export { floatRamp, integerRamp } from "./ramp";
export { applyStrided } from "./strided";
