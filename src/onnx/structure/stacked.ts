// The stacking of a loop's scan outputs.
import { NdError } from "../../errors.js";
import { sameNumbers, showShape } from "../../layout/layout.js";
import { copyTo } from "../../ndarray/copy-to.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { ValueInfoProto } from "../schema.js";
import { portOf } from "../tensor.js";

/** What each iteration of a loop gives for one scan output, stacked along a new first axis. Use it outside every scope. */
export class Stacked {
  /** It doubles when it is full. */
  private rows: NDArray | undefined;
  private count = 0;

  /** `declared` says what a row would have been, for a loop of no iterations. */
  constructor(private readonly declared: ValueInfoProto) {}

  push(row: NDArray): void {
    const { rows, count } = this;
    if (rows && (rows.type !== row.type || !sameNumbers(rows.shape.slice(1), row.shape))) {
      const [before, now] = [`${rows.dtype} ${showShape(rows.shape.slice(1))}`, `${row.dtype} ${showShape(row.shape)}`];
      throw new NdError("shape", `a scan output must be alike in every iteration, but ${now} follows ${before}`);
    }
    if (!rows || count === rows.shape[0]) {
      using _ = rows;
      this.rows = undefined;
      this.rows = zeros([2 * count + 1, ...row.shape], { dtype: row.dtype });
      if (rows) this.write(`:${count}`, rows);
    }
    this.write(this.count++, row);
  }

  /** A new handle. */
  result(): NDArray {
    if (this.rows) return this.rows.slice(`:${this.count}`);
    const { dtype = "float32", shape = [] } = portOf(this.declared);
    return zeros([0, ...shape.map((extent) => (typeof extent === "number" ? extent : 0))], { dtype });
  }

  dispose(): void {
    this.rows?.dispose();
  }

  private write(place: number | string, source: NDArray): void {
    scope(() => void copyTo((this.rows as NDArray).slice(place), source));
  }
}
