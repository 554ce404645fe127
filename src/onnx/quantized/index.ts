// The family of operators on quantized values.
import type { Family } from "../passes/draft.js";
import { quantizedOperators } from "./operators.js";
import { packQuantizedProduct } from "./pack.js";

export const family: Family = { operators: quantizedOperators(), passes: [packQuantizedProduct] };
