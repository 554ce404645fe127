// The product of complex matrices, as products of real ones.
import { partTypeOf, type TypeInfo } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { partsOf } from "../../layout/regions.js";
import { copyRegion, fill, withTemporary } from "../../ndarray/transfer.js";
import { engine } from "../../runtime/runtime.js";

type RealProduct = (caller: string, c: Region, a: Region, b: Region) => void;

/** Lends `use` the parts of a matrix, each packed, since the kernels are fastest on those. A real one is lent as it is. */
function withPlanes(caller: string, type: TypeInfo, matrix: Region, use: (planes: Region[]) => void): void {
  const [re, im] = partsOf(matrix);
  if (im === undefined) {
    use([re]);
    return;
  }
  const layout = packedLayout(matrix.layout.shape, matrix.layout.order);
  withTemporary(type, layout, (first) =>
    withTemporary(type, layout, (second) => {
      copyRegion(caller, first, re);
      copyRegion(caller, second, im);
      use([first, second]);
    }),
  );
}

/** Both are packed alike. This is one pass for a whole product, and keeps the loop generator out of its download. */
function accumulate(total: Region, addend: Region, sign: number): void {
  const [to, from] = [total, addend].map(({ type, address, layout }) =>
    engine().elements(type, address, layout.size),
  ) as Float64Array[];
  for (let index = 0; index < to.length; index++) to[index] += sign * from[index];
}

/**
 * `c = a b` for a complex `c`: (p + qi)(r + si) = (pr − qs) + (ps + qr)i. Three products would do, but would let the
 * rounding of one part swamp the other.
 */
export function writeComplexProduct(caller: string, c: Region, a: Region, b: Region, multiply: RealProduct): void {
  const type = partTypeOf(c.type);
  const layout = packedLayout(c.layout.shape);
  const writeSum = (part: Region, pairs: Region[][], sign: number): void => {
    const [first, second] = pairs.filter(([x, y]) => x !== undefined && y !== undefined);
    withTemporary(type, layout, (total) => {
      if (first) multiply(caller, total, first[0], first[1]);
      else fill(caller, total, 0);
      if (second) {
        withTemporary(type, layout, (addend) => {
          multiply(caller, addend, second[0], second[1]);
          accumulate(total, addend, sign);
        });
      }
      copyRegion(caller, part, total);
    });
  };
  const [re, im] = partsOf(c);
  withPlanes(caller, type, a, ([p, q]) =>
    withPlanes(caller, type, b, ([r, s]) => {
      // biome-ignore format: one line for each part
      writeSum(re, [[p, r], [q, s]], -1);
      // biome-ignore format: one line for each part
      writeSum(im, [[p, s], [q, r]], 1);
    }),
  );
}
