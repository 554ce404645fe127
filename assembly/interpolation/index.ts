// Values between known points.
// @module interpolation
export { firstDescent, interpolate } from "./linear";
