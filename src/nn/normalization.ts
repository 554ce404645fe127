// Layer normalization.
import { layers } from "../../build/modules/layers.js";
import { checkFinite } from "../checks.js";
import { checkAxis, sameNumbers, sizeOf } from "../layout/layout.js";
import { broadcastLayout } from "../layout/views.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { fill } from "../ndarray/transfer.js";
import { add, multiply, square, subtract } from "../ops/elementwise/index.js";
import { mean } from "../ops/reduce/index.js";
import { broadcastTo } from "../ops/shape/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { castTo, checkFloats, checkType, compact, workable } from "./operands.js";

export interface NormalizationOptions {
  /** The first of the axes that are normalized together; the last by default. */
  axis?: number;
  epsilon?: number;
}

interface Normalization extends Required<NormalizationOptions> {
  readonly hasScale: boolean;
  readonly hasBias: boolean;
}

const CALLER = "layerNorm";

/** The inputs are `x` and perhaps a scale and a bias for each column. The results are those of `normalizeLayer`. */
const normalizeOp: Op<Normalization, readonly Typed[]> = {
  name: CALLER,
  rule({ inputs: [{ type, layout }], params: { axis } }) {
    const rows = layout.shape.map((extent, each) => (each < axis ? extent : 1));
    return [packed(type, layout.shape), packed(type, rows), packed(type, rows)];
  },
  kernel({ caller, inputs, outputs: [y, means, inverses], params: { epsilon, hasScale, hasBias } }) {
    if (y.layout.size === 0) {
      // An empty row has no statistics.
      for (const statistic of [means, inverses]) fill(caller, statistic, NaN);
      return;
    }
    const rows = means.layout.size;
    // biome-ignore format: the counts, the arrays, the statistics
    kernelsOf(layers).normalizeRows(
      y.type.code, rows, y.layout.size / rows, epsilon,
      y.address, inputs[0].address, hasScale ? inputs[1].address : 0, hasBias ? inputs[inputs.length - 1].address : 0,
      means.address, inverses.address,
    );
  },
  // With r the inverse deviation, z = (x - mean) r and h = g scale: dx = r (h - mean(h) - z mean(h z)). A row of n adds
  // 1 / n times the cotangent of its mean, and -r² z / n times that of r. Gradients of gradients need those two.
  gradient({ inputs: [x, scale], outputs: [, means, inverses], params }, [g, ofMeans, ofInverses]) {
    const { shape } = x.layout;
    const overRows = { axis: [...shape.keys()].slice(params.axis), keepDims: true };
    const share = 1 / sizeOf(shape.slice(params.axis));
    const z = multiply(subtract(x, means), inverses);
    const ofX = (): NDArray => {
      const terms: NDArray[] = [];
      if (g) {
        const h = params.hasScale ? multiply(g, scale) : g;
        const along = multiply(z, mean(multiply(h, z), overRows));
        terms.push(multiply(subtract(subtract(h, mean(h, overRows)), along), inverses));
      }
      if (ofMeans) terms.push(broadcastTo(multiply(ofMeans, share), shape));
      if (ofInverses) terms.push(multiply(z, multiply(multiply(ofInverses, square(inverses)), -share)));
      return terms.reduce((total, term) => add(total, term));
    };
    const ofBias = g && (() => g);
    return params.hasScale ? [ofX, g && (() => multiply(g, z)), ofBias] : [ofX, ofBias];
  },
};

/** ONNX's LayerNormalization. It also gives each row's mean and one over its deviation, in the working type. */
export function normalizeLayer(
  x: NDArray,
  scale?: NDArray,
  bias?: NDArray,
  options: NormalizationOptions = {},
): [y: NDArray, mean: NDArray, inverseDeviation: NDArray] {
  const type = checkFloats(`${CALLER}: x`, x);
  const { shape } = x.layout;
  const axis = checkAxis(CALLER, options.axis ?? -1, x.ndim);
  const epsilon = checkFinite(`${CALLER}: epsilon`, options.epsilon ?? 1e-5);
  if (scale) broadcastLayout(`${CALLER}: scale`, checkType(`${CALLER}: scale`, scale, type).layout, shape);
  if (bias) broadcastLayout(`${CALLER}: bias`, checkType(`${CALLER}: bias`, bias, type).layout, shape);
  // The kernel takes a scale and a bias for each column. Any others that broadcast to `x` are applied afterwards.
  const byColumn = compact(scale, bias).every((array) => sameNumbers(array.layout.shape, shape.slice(axis)));
  const params = { axis, epsilon, hasScale: byColumn && scale !== undefined, hasBias: byColumn && bias !== undefined };
  return scope(() => {
    let [y, means, inverses] = apply(
      CALLER,
      normalizeOp,
      (byColumn ? compact(x, scale, bias) : [x]).map(workable),
      params,
    );
    if (scale && !byColumn) y = multiply(y, scale);
    if (bias && !byColumn) y = add(y, bias);
    return [castTo(type, y), means, inverses];
  });
}
