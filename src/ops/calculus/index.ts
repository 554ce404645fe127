// The public names of this folder.
export { type DiffOptions, diff } from "./diff.js";
export { type GradientOptions, gradient } from "./gradient.js";
export { type InterpOptions, interp } from "./interp.js";
export { type TrapezoidOptions, trapezoid } from "./trapezoid.js";
