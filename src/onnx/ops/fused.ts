// The float operators of com.microsoft that ONNX Runtime's optimizer writes in place of a few standard ones.
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activations } from "../../nn/activation.js";
import { checkExactly } from "../../nn/operands.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { matmul } from "../../ops/linalg/index.js";
import { moveaxis, swapaxes } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { activationNamed, activationWork } from "./activations.js";
import { convolutionLayer, filtersOf, gemm } from "./layers.js";
import { layered, type NodeContext, type Operators, operator, type Work } from "./operator.js";

/** The operators that add their second input to their first, and then apply this. */
export const BIASED_ACTIVATIONS: Readonly<Record<string, (() => Activation) | undefined>> = {
  "com.microsoft.BiasGelu": () => activations.gelu(),
  "com.microsoft.FastGelu": () => activations.geluTanh(),
};

function afterBias(activation: Activation): Work["run"] {
  return ([x, bias]) =>
    scope(() => activation.apply(add(x, checkExactly("the bias", bias, x.type, x.shape.slice(-1)))));
}

/** `run`, and then an activation of its result. */
export function followedBy(activation: Work | undefined, run: Work["run"]): Work["run"] {
  return activation ? (inputs) => scope(() => activation.run([run(inputs) as NDArray])) : run;
}

export function activationOfGemm(attributes: Attributes): Work | undefined {
  const name = attributes.string("activation", "");
  if (name === "") return undefined;
  return activationNamed(name, (parameter, fallback) => attributes.float(`activation_${parameter}`, fallback));
}

function activationOfConvolution(attributes: Attributes): Work | undefined {
  const name = attributes.string("activation", "");
  const [alpha, beta] = attributes.floats("activation_params") ?? [];
  if (name === "") return undefined;
  if (name === "Clip") return activationWork(activations.clip(alpha ?? -Infinity, beta ?? Infinity));
  return activationNamed(name, (parameter, fallback) => ({ alpha, beta, gamma: undefined })[parameter] ?? fallback);
}

/** A fourth input is added before the activation, which then has to wait for that. */
function fusedConvolution(node: NodeContext): Work {
  const convolution = convolutionLayer(filtersOf(node.attributes));
  const last = activationOfConvolution(node.attributes);
  const hasAddend = node.hasInput(3);
  const epilogue = hasAddend ? undefined : last?.activation;
  return layered({
    weights: convolution.weights,
    pack(weights) {
      const { packed, run } = convolution.pack(weights, epilogue);
      return { packed, run: epilogue ? run : followedBy(last, hasAddend ? withAddend(run) : run) };
    },
  });
}

function withAddend(run: Work["run"]): Work["run"] {
  return (inputs) =>
    scope(() => {
      const sums = run(inputs) as NDArray;
      return add(sums, checkExactly("Z", inputs[3], sums.type, sums.shape));
    });
}

function fusedProduct({ attributes }: NodeContext): Work["run"] {
  const alpha = attributes.float("alpha", 1);
  const [orientA, orientB] = ["A", "B"].map((side) => {
    const [isTransposed, isBatchLater] = [attributes.flag(`trans${side}`), attributes.flag(`transBatch${side}`)];
    return (given: NDArray): NDArray => {
      if (given.ndim < 2) return given;
      const matrices = isBatchLater ? moveaxis(given, 0, -2) : given;
      return isTransposed ? swapaxes(matrices, -2, -1) : matrices;
    };
  });
  return ([a, b]) =>
    scope(() => {
      const product = matmul(orientA(a), orientB(b));
      return alpha === 1 ? product : multiply(product, alpha);
    });
}

export function fusedOperators(): Operators {
  return {
    "com.microsoft.BiasGelu": operator(1, 2, () => afterBias(activations.gelu())),
    "com.microsoft.FastGelu": operator(1, [1, 2], (node) =>
      (node.hasInput(1) ? afterBias : activationWork)(activations.geluTanh()),
    ),
    "com.microsoft.FusedConv": operator(1, [2, 4], fusedConvolution),
    "com.microsoft.FusedGemm": operator(1, [2, 3], (node) => followedBy(activationOfGemm(node.attributes), gemm(node))),
    "com.microsoft.FusedMatMul": operator(1, 2, fusedProduct),
    "com.microsoft.Gelu": operator(1, 1, () => activationWork(activations.gelu())),
    "com.microsoft.QuickGelu": operator(1, 1, ({ attributes }) =>
      activationWork(activations.swish(attributes.float("alpha", 1.702))),
    ),
  };
}
