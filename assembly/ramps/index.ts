// Evenly spaced values.
// @module ramps
export { floatRamp, integerRamp } from "./ramp";
