// The family of operators on quantized values.
import type { Family } from "../passes/draft.js";
import { keepChannelsLast } from "./channels-last.js";
import { layerOperators } from "./layers.js";
import { linearOperators } from "./linear.js";
import { packIntegerLayer } from "./pack.js";
import { fuseQuantizers } from "./qdq.js";
import { qLinearOperators } from "./qlinear.js";

export const family: Family = {
  operators: { ...layerOperators(), ...linearOperators(), ...qLinearOperators() },
  passes: [fuseQuantizers, packIntegerLayer, keepChannelsLast],
};
