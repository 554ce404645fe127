// Products and convolutions of bytes. The operators differ in little but the order of their inputs.
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { Activation } from "../../nn/activation.js";
import { dynamicQuantizeLinear } from "../../nn/quantize.js";
import { channelsFirst, channelsLast } from "../../nn/quantized/channels-last.js";
import { packFilters } from "../../nn/quantized/convolution.js";
import type { IntegerLayer, Operands, PackedLayer, Role } from "../../nn/quantized/layer.js";
import { multiplyIntegers, packMatrix } from "../../nn/quantized/product.js";
import { multiply } from "../../ops/elementwise/index.js";
import type { Attributes } from "../attributes.js";
import { asRows, checkTwoAxes, filtersOf } from "../ops/layers.js";
import { type Operator, type Operators, operator, type Work } from "../ops/operator.js";

/** How a layer is computed. */
export interface Method {
  /** Takes the weights as they are given. */
  readonly run: IntegerLayer;
  /** For constant weights. Undefined if they cannot be packed beforehand. */
  pack(w: NDArray, wZero: NDArray | undefined): PackedLayer | undefined;
}

export interface LayerSpec {
  readonly method: Method;
  /** What each of the node's inputs is. */
  readonly roles: readonly Role[];
  readonly activation?: Activation;
}

export interface IntegerWork extends Work {
  readonly spec: LayerSpec;
}

export function byRole<T>(roles: readonly Role[], inputs: readonly (T | undefined)[]): Partial<Record<Role, T>> {
  return Object.fromEntries(roles.map((role, place) => [role, inputs[place]]));
}

export function runOf(layer: IntegerLayer, roles: readonly Role[], activation?: Activation): Work["run"] {
  return (inputs) => scope(() => layer(byRole(roles, inputs) as Operands, activation));
}

export function integerWork(spec: LayerSpec): IntegerWork {
  return { spec, narrowType: null, run: runOf(spec.method.run, spec.roles, spec.activation) };
}

export const PRODUCT: Method = { run: multiplyIntegers, pack: (w, wZero) => packMatrix(w, wZero, true) };

/** `method`, with its layer changed by `adapt`, and its weights by `weightsOf`. */
function adapted(
  method: Method,
  adapt: (layer: IntegerLayer) => IntegerLayer,
  weightsOf = (w: NDArray): NDArray => w,
): Method {
  return {
    run: adapt((operands, activation) => method.run({ ...operands, w: weightsOf(operands.w) }, activation)),
    pack(w, wZero) {
      const packed = method.pack(weightsOf(w), wZero);
      return packed && { ...packed, run: adapt(packed.run) };
    },
  };
}

export function gemmMethod(transA: boolean, transB: boolean, alpha: number): Method {
  const oriented = (matrix: NDArray, isTransposed: boolean): NDArray => (isTransposed ? matrix.transpose() : matrix);
  return adapted(
    PRODUCT,
    (layer) => (operands, activation) => {
      const { x, xScale } = operands;
      const scale = alpha === 1 ? xScale : multiply(xScale as NDArray, alpha);
      return layer({ ...operands, x: oriented(asRows(x), transA), xScale: scale }, activation);
    },
    (w) => oriented(checkTwoAxes("B", w), transB),
  );
}

export function convolutionMethod(attributes: Attributes): Method {
  const optionsFor = filtersOf(attributes);
  return {
    run(operands, activation) {
      const { panels, run } = packFilters(operands.w, operands.wZero, optionsFor(operands.w), false);
      return run({ ...operands, w: panels }, activation);
    },
    pack: (w, wZero) => packFilters(w, wZero, optionsFor(w), true),
  };
}

function microsoftConvolution(attributes: Attributes): Method {
  const method = convolutionMethod(attributes);
  if (!attributes.flag("channels_last")) return method;
  return adapted(
    method,
    (layer) => (operands, activation) => channelsLast(layer({ ...operands, x: channelsFirst(operands.x) }, activation)),
  );
}

/** For floats, which are first quantized to fit their range. */
function dynamically(layer: IntegerLayer): IntegerLayer {
  return (operands, activation) => {
    const [x, xScale, xZero] = dynamicQuantizeLinear(operands.x);
    return layer({ ...operands, x, xScale, xZero }, activation);
  };
}

/** ONNX Runtime's optimizer takes the two scales from a `Mul` in either order, so the first may be the columns'. */
function withScalesInEitherOrder(layer: IntegerLayer): IntegerLayer {
  return (operands, activation) => {
    const { xScale, wScale } = operands as Required<Operands>;
    if ((xScale.shape.at(-1) ?? 1) === 1) return layer(operands, activation);
    const one = full([], 1, { dtype: xScale.dtype });
    return layer({ ...operands, xScale: one, wScale: multiply(xScale, wScale) }, activation);
  };
}

const INTEGER: readonly Role[] = ["x", "w", "xZero", "wZero"];
const SCALED: readonly Role[] = ["x", "xScale", "xZero", "w", "wScale", "wZero"];
const Q_LINEAR: readonly Role[] = [...SCALED, "yScale", "yZero"];

/** The first `required` of the `roles` may not be absent. */
function layer(
  since: number,
  required: number,
  roles: readonly Role[],
  methodOf: (attributes: Attributes) => Method,
): Operator {
  return operator(since, [required, roles.length], ({ attributes }) =>
    integerWork({ method: methodOf(attributes), roles }),
  );
}

// biome-ignore format: an operator to a line, or to two
export function layerOperators(): Operators {
  return {
    ConvInteger: layer(10, 2, INTEGER, convolutionMethod),
    MatMulInteger: layer(10, 2, INTEGER, () => PRODUCT),
    QLinearConv: layer(10, 8, [...Q_LINEAR, "offsets"], convolutionMethod),
    QLinearMatMul: layer(10, 8, Q_LINEAR, () => PRODUCT),
    "com.microsoft.DynamicQuantizeMatMul":
      layer(1, 3, ["x", "w", "wScale", "wZero", "biases"], () => adapted(PRODUCT, dynamically)),
    "com.microsoft.MatMulIntegerToFloat":
      layer(1, 4, ["x", "w", "xScale", "wScale", "xZero", "wZero", "biases"], () => adapted(PRODUCT, withScalesInEitherOrder)),
    "com.microsoft.QGemm": layer(1, 6, [...SCALED, "offsets", "yScale", "yZero"],
      (attributes) => gemmMethod(attributes.flag("transA"), attributes.flag("transB"), attributes.float("alpha", 1))),
    "com.microsoft.QLinearConv": layer(1, 8, [...Q_LINEAR, "offsets"], microsoftConvolution),
  };
}
