// From quantized arrays to a quantized array, with no array of floats in between. Call these inside a scope.
import { quantized } from "../../../build/modules/quantized.js";
import { checkAxis, sizeOf } from "../../layout/layout.js";
import { rangeAlong } from "../../layout/regions.js";
import { broadcastShapes } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { joinedShape } from "../../ops/shape/join.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkType, packedAs } from "../operands.js";
import { checkBytes, dequantizeLinear, numberAt, quantizeLinear, type Scaling, scalarsOf } from "../quantize.js";
import { concatenateKeepingChannelsLast, keepingChannelsLast } from "./channels-last.js";

/** The inputs are `a` and `b`, and then the scale and the zero point of each and of the result. */
const combineOp: Op<{ readonly isProduct: boolean }> = {
  name: "combineQuantized",
  rule: ({ inputs: [a] }) => packed(a.type, a.layout.shape),
  kernel({ inputs: [a, b, ...scalars], outputs: [y], params: { isProduct } }) {
    const [aScale, aZero, bScale, bZero, yScale, yZero] = scalars.map(numberAt);
    // biome-ignore format: the result, each operand
    kernelsOf(quantized).combineBytes(
      Number(isProduct), y.layout.size, y.type.code, y.address, yScale, yZero,
      a.address, aScale, aZero,
      b.address, bScale, bZero,
    );
  },
};

/** The sum or the product of two arrays that broadcast. `scalings` are theirs and the result's. All have one dtype. */
export function combineQuantized(
  caller: "add" | "multiply",
  a: NDArray,
  b: NDArray,
  scalings: readonly [Scaling, Scaling, Scaling],
): NDArray {
  const { type } = checkBytes(`${caller}: a`, a);
  checkType(`${caller}: b`, b, type);
  const scalars = scalings.flatMap((scaling) => scalarsOf(caller, scaling, type));
  return keepingChannelsLast([a, b], (operands) => {
    const shape = broadcastShapes(
      caller,
      operands.map(({ layout }) => layout.shape),
    );
    const whole = operands.map((operand) => packedAs(broadcastTo(operand, shape), type));
    return apply(caller, combineOp, [...whole, ...scalars], { isProduct: caller === "multiply" });
  });
}

const lookUpOp: Op = {
  name: "lookUpBytes",
  rule: ({ inputs: [x, table] }) => packed(table.type, x.layout.shape),
  kernel: ({ inputs: [x, table], outputs: [y] }) =>
    kernelsOf(quantized).lookUpBytes(1, y.layout.size, y.address, 0, x.address, table.address),
};

/** All that a byte of `x` can become. */
function tableFor(x: NDArray, from: Scaling, to: Scaling, formula = (floats: NDArray): NDArray => floats): NDArray {
  const caller = "requantize";
  const { type } = checkBytes(`${caller}: x`, x);
  const everyByte = array(new Uint8Array(256).map((_, bits) => bits)).astype(x.dtype);
  const floats = formula(dequantizeLinear(everyByte, ...scalarsOf(caller, from, type)));
  const resultType = checkBytes(`${caller}: the result's zero point`, to.zeroPoint ?? x).type;
  return quantizeLinear(floats, ...scalarsOf(caller, to, resultType));
}

/** An elementwise function of floats, or else a change of scale alone. */
export function mapQuantized(x: NDArray, from: Scaling, to: Scaling, formula?: (x: NDArray) => NDArray): NDArray {
  const table = tableFor(x, from, to, formula);
  return keepingChannelsLast([x], ([bytes]) =>
    apply("requantize", lookUpOp, [packedAs(bytes, x.type), table], undefined),
  );
}

/** The inputs are the parts, and then a table for each one that `isMapped`. Those are packed, and there is one at least. */
const joinOp: Op<{ readonly axis: number; readonly isMapped: readonly boolean[] }> = {
  name: "concatenateQuantized",
  rule({ caller, inputs, params: { axis, isMapped } }) {
    const shape = joinedShape(caller, inputs.slice(0, isMapped.length), axis, (own) => own);
    return packed(inputs[isMapped.length].type, shape);
  },
  kernel({ caller, inputs, outputs: [y], params: { axis, isMapped } }) {
    const runs = sizeOf(y.layout.shape.slice(0, axis));
    const tables = inputs.slice(isMapped.length).values();
    let start = 0;
    for (const [index, { layout, address }] of inputs.slice(0, isMapped.length).entries()) {
      const place = rangeAlong(y, axis, start, layout.shape[axis]);
      const table = isMapped[index] ? tables.next().value : undefined;
      start += layout.shape[axis];
      if (!table) copyRegion(caller, place, inputs[index]);
      else if (layout.size > 0) {
        const [count, pitch] = [layout.size / runs, y.layout.size / runs];
        kernelsOf(quantized).lookUpBytes(runs, count, place.address, pitch, address, table.address);
      }
    }
  },
};

/** One without a scaling is already as the result is. */
interface Part {
  readonly bytes: NDArray;
  readonly scaling?: Scaling;
}

/** Joins the parts, and changes their scale on the way. */
export function concatenateQuantized(scaled: readonly Part[], to: Scaling, axis: number): NDArray {
  const caller = "concatenate";
  const parts = scaled.map(({ bytes }) => bytes);
  const isMapped = scaled.map(({ scaling }) => scaling !== undefined);
  const tables = scaled.flatMap(({ bytes, scaling }) => (scaling ? [tableFor(bytes, scaling, to)] : []));
  if (tables.length === 0) return concatenateKeepingChannelsLast(parts, axis);
  return concatenateKeepingChannelsLast(parts, axis, (moved, along) => {
    const inputs = moved.map((part, index) =>
      isMapped[index] ? packedAs(part, part.type) : checkType(`${caller}: item ${index}`, part, tables[0].type),
    );
    return apply(caller, joinOp, [...inputs, ...tables], { axis: checkAxis(caller, along, moved[0].ndim), isMapped });
  });
}
