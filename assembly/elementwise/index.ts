// This folder's exports from the module.
export { applyPacked } from "./packed";
export { floatRamp, integerRamp } from "./ramp";
export { applyStrided } from "./strided";
