// The running sums of a walk back along a tape.
import { sameNumbers } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Typed } from "../ndarray/op.js";
import { Resource, scope, unscoped } from "../ndarray/scope.js";
import { add } from "../ops/elementwise/table.js";
import { sum } from "../ops/reduce/sums.js";
import { broadcastTo } from "../ops/shape/views.js";
import { assemble, type ViewCotangent } from "./views.js";

/** A value that carries a gradient. It has an identity of its own, since several arrays may be handles on it. */
export type Variable = Typed;

interface Total {
  whole: NDArray | undefined;
  /** Not yet added to `whole`. Adding each on its own would make a loop over n rows cost n². */
  readonly parts: ViewCotangent[];
  partElements: number;
}

/** `g`, summed over the axes along which the variable was broadcast, in the variable's shape and dtype. */
function unbroadcast(g: NDArray, { type, layout: { shape } }: Variable): NDArray {
  let result = g;
  if (!sameNumbers(g.layout.shape, shape)) {
    const added = g.ndim - shape.length;
    const wasBroadcast = (axis: number): boolean => (shape[axis - added] ?? 1) === 1 && g.layout.shape[axis] !== 1;
    const axis = [...g.layout.shape.keys()].filter(wasBroadcast);
    if (axis.length > 0) result = sum(result, { axis, keepDims: true });
    if (added > 0) result = result.reshape(result.layout.shape.slice(added));
  }
  if (result.type.parts > type.parts) result = result.part(false);
  if (result.type !== type) result = result.astype(type.name);
  return sameNumbers(result.layout.shape, shape) ? result : broadcastTo(result, shape);
}

export class Cotangents extends Resource {
  private readonly totals = new Map<Variable, Total>();

  /** Call it inside a scope. */
  add(variable: Variable, g: NDArray | ViewCotangent): void {
    const total = this.totals.get(variable) ?? { whole: undefined, parts: [], partElements: 0 };
    this.totals.set(variable, total);
    if (g instanceof NDArray) {
      this.addWhole(total, unbroadcast(g, variable));
      return;
    }
    total.parts.push({ g: unscoped(() => g.g.view(g.g.layout)), rule: g.rule });
    total.partElements += g.g.size;
    if (total.partElements >= variable.layout.size) this.addParts(variable, total);
  }

  /** Hands the variable's sum over to the current scope. It is undefined if nothing was added. */
  take(variable: Variable): NDArray | undefined {
    const total = this.totals.get(variable);
    if (total === undefined) return undefined;
    if (total.parts.length > 0) scope(() => this.addParts(variable, total));
    this.totals.delete(variable);
    using whole = total.whole as NDArray;
    return whole.view(whole.layout);
  }

  protected override release(): void {
    for (const { whole, parts } of this.totals.values()) {
      whole?.dispose();
      for (const { g } of parts) g.dispose();
    }
  }

  private addWhole(total: Total, g: NDArray): void {
    const earlier = total.whole;
    total.whole = unscoped(() => (earlier ? add(earlier, g) : g.view(g.layout)));
    earlier?.dispose();
  }

  private addParts(variable: Variable, total: Total): void {
    this.addWhole(total, assemble(variable.layout.shape, total.parts));
    for (const { g } of total.parts.splice(0)) g.dispose();
    total.partElements = 0;
  }
}
