// What a caller asks of a loop.
import type { TypeInfo } from "../dtype.js";
import type { Formula } from "./formula.js";

export type FoldName = "sum" | "prod" | "max" | "min" | "any" | "all" | "argmax" | "argmin";

/** One value at each place of a loop. Inputs are the indices of earlier terms, and `type` is that of the result. */
export type Term =
  | { kind: "load"; type: TypeInfo; operand: number }
  /** A parameter of `run`, never part of the code. */
  | { kind: "number"; type: TypeInfo; index: number }
  /** Inputs have the formula's lane type, but for the condition of `Where`. */
  | { kind: "formula"; type: TypeInfo; formula: Formula; inputs: readonly number[] }
  | { kind: "cast"; type: TypeInfo; input: number }
  /** Keeps its axes, with an extent of 1. `argmax` and `argmin` have one axis. */
  | { kind: "fold"; type: TypeInfo; fold: FoldName; input: number; axes: readonly number[] };

/** The operand has the term's type, and its shape or a larger one. */
export interface Store {
  readonly term: number;
  readonly operand: number;
}

export interface Program {
  readonly terms: readonly Term[];
  readonly stores: readonly Store[];
}

/** A program for certain layouts. It stays valid for good, and holds no memory between calls. */
export interface Loop {
  /** Takes the address of each operand's first element, and numbers that fit their terms' types. */
  run(addresses: readonly number[], numbers: readonly (number | bigint)[]): void;
}
