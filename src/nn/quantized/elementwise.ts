// From quantized arrays to a quantized array, with no array of floats in between. Call these inside a scope.
import { quantized } from "../../../build/modules/quantized.js";
import { broadcastShapes } from "../../layout/views.js";
import { array } from "../../ndarray/create.js";
import { apply, type NDArray, type Op } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkType, packedAs } from "../operands.js";
import { checkBytes, dequantizeLinear, numberAt, quantizeLinear, type Scaling, scalarsOf } from "../quantize.js";
import { keepingChannelsLast } from "./channels-last.js";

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
    kernelsOf(quantized).lookUpBytes(y.layout.size, y.address, x.address, table.address),
};

/** An elementwise function of floats, or else a change of scale alone, by a table of all that a byte can become. */
export function mapQuantized(
  x: NDArray,
  from: Scaling,
  to: Scaling,
  formula: (x: NDArray) => NDArray = (floats) => floats,
): NDArray {
  const caller = "requantize";
  const { type } = checkBytes(`${caller}: x`, x);
  const everyByte = array(new Uint8Array(256).map((_, bits) => bits)).astype(x.dtype);
  const floats = formula(dequantizeLinear(everyByte, ...scalarsOf(caller, from, type)));
  const resultType = checkBytes(`${caller}: the result's zero point`, to.zeroPoint ?? x).type;
  const table = quantizeLinear(floats, ...scalarsOf(caller, to, resultType));
  return keepingChannelsLast([x], ([bytes]) => apply(caller, lookUpOp, [packedAs(bytes, type), table], undefined));
}
