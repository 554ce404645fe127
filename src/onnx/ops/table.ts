// The operators that are supported. Those that most models do without are fetched only for a model that has one.
import type { Family, Pass } from "../passes/draft.js";
import { containerOperators } from "../structure/containers.js";
import { controlOperators } from "../structure/control.js";
import type { StructuralOperator } from "../structure/structural.js";
import { activationOperators } from "./activations.js";
import { castOperators } from "./casts.js";
import { elementwiseOperators } from "./elementwise.js";
import { fusedOperators } from "./fused.js";
import { indexingOperators } from "./indexing.js";
import { layerOperators } from "./layers.js";
import { movementOperators } from "./movement.js";
import { normalizationOperators } from "./normalizations.js";
import { type Operator, operator } from "./operator.js";
import { reductionOperators } from "./reductions.js";
import { sourceOperators } from "./sources.js";

/** The newest opset whose changes have been gone through. A later one may redefine any operator. */
export const LATEST_OPSET = 27;

export interface OperatorTable {
  readonly operators: Map<string, Operator | StructuralOperator>;
  readonly passes: Pass[];
}

const QUANTIZED = /^(com\.microsoft\.)?(QLinear.*|QGemm|Nhwc.*|.*Integer.*|(Dynamic|De)?[qQ]uantize(Linear|MatMul))$/;
const TRANSFORMER = /Attention$|RotaryEmbedding|NBits|BlockQuantized|[^.]LayerNormalization|TensorScatter/;

interface LazyFamily {
  /** `missing` are those of the model's `types` that the table does not have yet. */
  isNeeded(missing: readonly string[], types: readonly string[]): boolean;
  /** A bundler makes a chunk of each. */
  load(): Promise<{ family: Family }>;
}

const FAMILIES: readonly LazyFamily[] = [
  { isNeeded: (missing) => missing.some((type) => QUANTIZED.test(type)), load: () => import("../quantized/index.js") },
  {
    // Attention that is spelt out is fused too.
    isNeeded: (missing, types) =>
      missing.some((type) => TRANSFORMER.test(type)) || (types.includes("Softmax") && types.includes("MatMul")),
    load: () => import("../transformer/index.js"),
  },
  { isNeeded: (missing) => missing.length > 0, load: () => import("../specialized/index.js") },
];

function commonOperators(): OperatorTable["operators"] {
  const groups = [
    { Identity: operator(1, 1, () => (inputs) => inputs[0]) },
    activationOperators(),
    castOperators(),
    containerOperators(),
    controlOperators(),
    elementwiseOperators(),
    fusedOperators(),
    indexingOperators(),
    layerOperators(),
    movementOperators(),
    normalizationOperators(),
    reductionOperators(),
    sourceOperators(),
  ];
  return new Map(groups.flatMap((group) => Object.entries<Operator | StructuralOperator>(group)));
}

/** A table that has every one of `types` that is supported; without them, the whole table. */
export async function operatorsFor(types?: readonly string[]): Promise<OperatorTable> {
  const table: OperatorTable = { operators: commonOperators(), passes: [] };
  for (const { isNeeded, load } of FAMILIES) {
    const missing = types?.filter((type) => !table.operators.has(type)) ?? [];
    if (types && !isNeeded(missing, types)) continue;
    const { operators, passes } = (await load()).family;
    for (const [type, definition] of Object.entries(operators)) table.operators.set(type, definition);
    table.passes.push(...passes);
  }
  return table;
}
