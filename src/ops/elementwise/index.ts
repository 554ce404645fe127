// The public names of this folder.
export type { OutOptions } from "../output.js";
export type { Operand } from "./apply.js";
export { allclose, type CloseOptions, isclose } from "./compare.js";
export type { BinaryFunction, UnaryFunction } from "./define.js";
export { clip, power, type RoundOptions, round, where } from "./special.js";
export * from "./table.js";
