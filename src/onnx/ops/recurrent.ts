// The attributes of recurrent layers, float and quantized. Only their families import this.
import { CellCurve } from "../../../assembly/abi/recurrent.js";
import { NdError, show } from "../../errors.js";
import type { CellActivation, RecurrentOptions } from "../../nn/recurrent-weights.js";
import type { Attributes } from "../attributes.js";
import { activationNamed, type ParameterReader } from "./activations.js";

/** By name in lower case: the curve, and the defaults of the parameters that it has. */
const CELL_CURVES = new Map<string, [curve: CellCurve, alpha?: number, beta?: number]>([
  ["affine", [CellCurve.Affine, 1, 0]],
  ["elu", [CellCurve.Elu, 1]],
  ["scaledtanh", [CellCurve.ScaledTanh, 1, 1]],
  ["softplus", [CellCurve.Softplus]],
  ["softsign", [CellCurve.Softsign]],
  ["thresholdedrelu", [CellCurve.ThresholdedRelu, 1]],
]);

function cellActivation(name: string, given: ParameterReader): CellActivation {
  const [curve, alpha, beta] = CELL_CURVES.get(name.toLowerCase()) ?? [];
  if (curve !== undefined) {
    return {
      curve,
      alpha: alpha === undefined ? 0 : given("alpha", alpha),
      beta: beta === undefined ? 0 : given("beta", beta),
    };
  }
  const { activation } = activationNamed(name, given);
  if (activation) return activation;
  throw new NdError("unsupported", `the activation ${show(name)} is not supported in a cell`);
}

/** Each takes the next of `activation_alpha` and `activation_beta` only if it has such a parameter. */
function activationsOf(attributes: Attributes): CellActivation[] | undefined {
  const [alphas, betas] = ["alpha", "beta"].map((name) => attributes.floats(`activation_${name}`)?.slice());
  const given: ParameterReader = (parameter, fallback) => (parameter === "alpha" ? alphas : betas)?.shift() ?? fallback;
  return attributes.strings("activations")?.map((name) => cellActivation(name, given));
}

/** Those that every kind of cell has. */
export function recurrentOptionsOf(attributes: Attributes): RecurrentOptions {
  // The weights' shape says the same.
  attributes.ignore("hidden_size");
  return {
    direction: attributes.choice("direction", ["forward", "reverse", "bidirectional"]),
    batchFirst: attributes.flag("layout"),
    clip: attributes.has("clip") ? attributes.float("clip") : undefined,
    activations: activationsOf(attributes),
  };
}
