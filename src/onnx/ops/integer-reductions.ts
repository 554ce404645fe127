// Exact reductions, rounded toward zero, of each row of a matrix of int64 or uint64 that has elements.

import { apply, type Op } from "../../ndarray/apply.js";
import { writeElement } from "../../ndarray/elements.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { exportRegion } from "../../ndarray/transfer.js";
import { add, floorDivide, less, logicalAnd, mod } from "../../ops/elementwise/index.js";
import { sum } from "../../ops/reduce/index.js";

/**
 * The mean of n elements is the sum of their quotients by n, and the quotient of the sum of their remainders. Neither
 * needs more than 64 bits. Call it inside a scope.
 */
export function integerMean(rows: NDArray): NDArray {
  const count = BigInt(rows.layout.shape[1]);
  const remainders = sum(mod(rows, count), { axis: 1 });
  const floored = add(sum(floorDivide(rows, count), { axis: 1 }), floorDivide(remainders, count));
  return add(floored, logicalAnd(less(floored, 0), mod(remainders, count)));
}

/** Newton's method. One step from any guess lands on or above the root, and from there it falls. */
function flooredRoot(square: bigint): bigint {
  if (square === 0n) return 0n;
  const improved = (guess: bigint): bigint => (guess + square / guess) / 2n;
  let root = improved(BigInt(Math.ceil(Math.sqrt(Number(square)))));
  while (root * root > square) root = improved(root);
  return root;
}

/** A sum of squares takes more bits than any dtype has. */
const integerNormOp: Op = {
  name: "integerNorm",
  rule: ({ inputs: [rows] }) => packed(rows.type, [rows.layout.shape[0]]),
  kernel({ inputs: [rows], outputs: [{ type, address }] }) {
    const [count, length] = rows.layout.shape;
    const elements = exportRegion(rows) as BigInt64Array;
    for (let row = 0; row < count; row++) {
      const squares = elements.subarray(row * length, (row + 1) * length).reduce((total, x) => total + x * x, 0n);
      writeElement(type, address + row * type.bytes, flooredRoot(squares));
    }
  },
};

export function integerNorm(rows: NDArray): NDArray {
  return apply("ReduceL2", integerNormOp, [rows], undefined);
}
