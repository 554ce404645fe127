// This folder's exports from the module.
// @module ramps
export { floatRamp, integerRamp } from "./ramp";
