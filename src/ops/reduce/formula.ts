// Elementwise formulas between the passes of a kernel.
import type { TypeInfo } from "../../dtype.js";
import type { Region } from "../../layout/overlap.js";
import { runFormula } from "../elementwise/kernel.js";
import type { Resolution } from "../elementwise/resolution.js";

/** Fills `result` with a formula of `inputs`, worked in `type`. It may be one of them. */
export function writeFormula(result: Region, op: Resolution["op"], type: TypeInfo, ...inputs: Region[]): void {
  runFormula({ caller: "reduce", inputs, outputs: [result], params: { op, type } });
}
