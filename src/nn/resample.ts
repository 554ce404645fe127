// Resampling along one axis: each place of the result is a weighted sum of a few places of the input.
import { layers } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { packedLayout, sizeOf } from "../layout/layout.js";
import { apply, type NDArray, type Op } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { withTemporary } from "../ndarray/transfer.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { workable } from "./operands.js";
import { type Table, transposedTable } from "./sampling.js";

interface Resampling {
  readonly axis: number;
  /** The result's, along the axis. */
  readonly extent: number;
  /** Called only once the result has its memory, so a result that is too large is refused before its table is made. */
  table(): Table;
}

/** Lends `use` the address of a copy of `numbers`. */
function withCopyOf(numbers: Int32Array | Float64Array, type: TypeInfo, use: (address: number) => void): void {
  withTemporary(type, packedLayout([numbers.length]), ({ address }) => {
    (engine().elements(type, address, numbers.length) as Float64Array).set(numbers);
    use(address);
  });
}

const resampleOp: Op<Resampling> = {
  name: "resize",
  rule: ({ inputs: [x], params: { axis, extent } }) => packed(x.type, x.layout.shape.with(axis, extent)),
  kernel({ inputs: [x], outputs: [y], params: { axis, extent, table } }) {
    const { shape } = x.layout;
    const { taps, indices, weights } = table();
    withCopyOf(indices, TYPES.int32, (places) => {
      const run = (shares: number): void =>
        // biome-ignore format: the extents, the table, the arrays
        kernelsOf(layers).resampleAxis(
          x.type.code, sizeOf(shape.slice(0, axis)), shape[axis], extent, sizeOf(shape.slice(axis + 1)),
          taps, places, shares,
          y.address, x.address,
        );
      if (weights) withCopyOf(weights, x.type, run);
      else run(0);
    });
  },
  // It is a product with a sparse matrix, so its gradient is the product with the transpose.
  gradient({ inputs: [x], params: { axis, table } }, [g]) {
    const extent = x.layout.shape[axis];
    return [() => resample(workable(g), { axis, extent, table: () => transposedTable(table(), extent) })];
  },
};

/** `x` is packed and has elements. It is float32 or float64 if the table has weights. */
export function resample(x: NDArray, resampling: Resampling): NDArray {
  return apply("resize", resampleOp, [x], resampling);
}
