// The public names of this folder.
export type { OutOptions } from "../output.js";
export { arrayEqual } from "./array-equal.js";
export { allclose, type CloseOptions, isclose } from "./compare.js";
export type { Binary, BinaryFunction, DTypeRule, Unary, UnaryFunction } from "./define.js";
export { maximum, minimum } from "./extremes.js";
export type { Operand } from "./map.js";
export { type ClipOf, clip, power, type RoundOptions, round } from "./special.js";
export * from "./table.js";
export { where } from "./where.js";
