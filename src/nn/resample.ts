// Resampling along one axis: each place of the result is a weighted sum of a few places of the input.
import { layers } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { packedLayout, sizeOf } from "../layout/layout.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { withTemporary } from "../ndarray/transfer.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { workable } from "./operands.js";
import { type Table, transposedTable } from "./sampling.js";

export interface Resampling {
  readonly axis: number;
  /** The result's, along the axis. */
  readonly extent: number;
  /** Called only once the result has its memory, so a result that is too large is refused before its table is made. */
  table(): Table;
}

/** The second, if there is one, is along the axis before the first's, and neither then has weights. */
type Resamplings = readonly [Resampling, Resampling?];

/** Lends `use` the address of a copy of `numbers`, or zero if there are none. */
function withCopyOf(numbers: Table["indices" | "weights"], type: TypeInfo, use: (address: number) => void): void {
  if (!numbers) {
    use(0);
    return;
  }
  withTemporary(type, packedLayout([numbers.length]), ({ address }) => {
    (engine().elements(type, address, numbers.length) as Float64Array).set(numbers);
    use(address);
  });
}

const resampleOp: Op<Resamplings> = {
  name: "resize",
  rule({ inputs: [x], params: [along, rows] }) {
    const shape = x.layout.shape.with(along.axis, along.extent);
    return packed(x.type, rows ? shape.with(rows.axis, rows.extent) : shape);
  },
  kernel({ inputs: [x], outputs: [y], params: [{ axis, extent, table }, rows] }) {
    const { shape } = x.layout;
    const { taps, indices, weights } = table();
    withCopyOf(indices, TYPES.int32, (places) =>
      withCopyOf(weights, x.type, (shares) =>
        withCopyOf(rows?.table().indices, TYPES.int32, (rowPlaces) =>
          // biome-ignore format: the extents, the table, the rows, the arrays
          kernelsOf(layers).resampleAxis(
            x.type.code, sizeOf(y.layout.shape.slice(0, axis)), shape[axis], extent, sizeOf(shape.slice(axis + 1)),
            taps, places, shares,
            rows ? shape[rows.axis] : 1, rows?.extent ?? 1, rowPlaces,
            y.address, x.address,
          ),
        ),
      ),
    );
  },
  // It is a product with a sparse matrix, so its gradient is the product with the transpose.
  gradient({ inputs: [x], params: [along, rows] }, [g]) {
    const back = (cotangent: NDArray, { axis, table }: Resampling): NDArray => {
      const extent = x.layout.shape[axis];
      return resample(workable(cotangent), { axis, extent, table: () => transposedTable(table(), extent) });
    };
    return [() => back(rows ? back(g, rows) : g, along)];
  },
};

/** `x` is packed and has elements. It is float32 or float64 if the table has weights. */
export function resample(x: NDArray, ...resamplings: Resamplings): NDArray {
  return apply("resize", resampleOp, [x], resamplings);
}
