// Reverse-mode differentiation: a record of the calls that depend on some arrays, and the walk back along it.
//
// The cotangent of a complex z = x + iy is ∂L/∂x − i ∂L/∂y, as in JAX. A holomorphic op then has the very rule of its
// real counterpart, with no conjugate. Users see the conjugate of that, which points uphill: see grad.ts.
import { isInexact } from "../dtype.js";
import { NdError, show } from "../errors.js";
import type { ViewRule } from "../layout/views.js";
import { currentMode, inMode, type Tape } from "../ndarray/dispatch.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { type Application, type Immediate, isImmediate } from "../ndarray/op.js";
import { scope, unscoped } from "../ndarray/scope.js";
import type { Allocation } from "../runtime/allocation.js";
import { Cotangents, type Variable } from "./cotangents.js";
import { pullBackPart, pullBackView, type ViewCotangent } from "./views.js";

/** An operand that a gradient may read. It is swapped for a copy before anything can change its elements. */
interface Saved {
  array: NDArray;
}

interface Entry {
  /** Undefined for those that carry no gradient. */
  readonly inputs: readonly (Variable | undefined)[];
  readonly outputs: readonly (Variable | undefined)[];
  readonly saved: readonly (Saved | Immediate)[];
  pullBack(cotangents: readonly NDArray[]): readonly ((() => NDArray | ViewCotangent) | undefined)[];
}

function arrayOf(operand: Saved | Immediate): NDArray | Immediate {
  return isImmediate(operand) ? operand : operand.array;
}

function disposeAll(saved: readonly (Saved | Immediate)[]): void {
  for (const operand of saved) if (!isImmediate(operand)) operand.array.dispose();
}

function noGradient(name: string): never {
  throw new NdError("unsupported", `${name} has no gradient; pass its input through stopGradient() to leave it out`);
}

export class GradientTape implements Tape {
  private readonly variables = new Map<NDArray, Variable>();
  private readonly entries: Entry[] = [];
  /** No op may write to it. */
  private readonly variableMemory = new Set<Allocation>();
  /** The saved operands that are not yet copies. Even a variable can change, through the caller's handle on an argument. */
  private readonly savedByMemory = new Map<Allocation, Saved[]>();

  /** Makes `array` carry a gradient. */
  watch(array: NDArray): Variable {
    const variable = { type: array.type, layout: array.layout };
    this.variables.set(array, variable);
    this.variableMemory.add(array.allocation);
    return variable;
  }

  variableOf(array: NDArray): Variable | undefined {
    return this.variables.get(array);
  }

  beforeAccess(array: NDArray): void {
    if (this.variables.has(array)) {
      const remedy = "read stopGradient() of it, or return it as aux";
      throw new NdError(
        "argument",
        `${show(array)} carries a gradient, which reading its elements would lose; ${remedy}`,
      );
    }
    this.snapshot(array.allocation);
  }

  beforeOverwrite({ caller, inputs, outputs: [out] }: Application<NDArray>): void {
    if (this.variableMemory.has(out.allocation)) {
      const remedy = "make a new array, or write to stopGradient() of it";
      throw new NdError("argument", `${caller}: an array that carries a gradient cannot be overwritten; ${remedy}`);
    }
    if (isInexact(out.type) && inputs.some((input) => !isImmediate(input) && this.variables.has(input))) {
      const remedy = "make a new array, or pass the input through stopGradient()";
      throw new NdError("argument", `${caller}: writing into an existing array would lose the gradient; ${remedy}`);
    }
    this.snapshot(out.allocation);
  }

  recordCall({ op, caller, params, inputs, outputs }: Application<NDArray>): void {
    const sources = inputs.map((input) => (isImmediate(input) ? undefined : this.variables.get(input)));
    if (!sources.some(Boolean) || !outputs.some(({ type }) => isInexact(type))) return;
    const results = outputs.map((output) => (isInexact(output.type) ? this.watch(output) : undefined));
    const operands = [...inputs, ...outputs];
    const saved = op.gradient ? operands.map((operand) => (isImmediate(operand) ? operand : this.save(operand))) : [];
    const count = inputs.length;
    this.entries.push({
      inputs: sources,
      outputs: results,
      saved,
      pullBack(cotangents) {
        const arrays = saved.map(arrayOf);
        const call = { caller, params, inputs: arrays.slice(0, count), outputs: arrays.slice(count) as NDArray[] };
        return op.gradient?.(call, cotangents) ?? noGradient(caller);
      },
    });
  }

  recordView(view: NDArray, base: NDArray, rule: ViewRule | undefined): void {
    const source = this.variables.get(base);
    if (source === undefined) return;
    if (view.layout === base.layout && view.offset === base.offset) {
      this.variables.set(view, source);
      return;
    }
    const isPart = view.type !== base.type;
    const isImaginary = isPart && view.offset !== base.offset;
    const pullBack = (g: NDArray): NDArray | ViewCotangent => {
      if (isPart) return pullBackPart(g, isImaginary);
      return rule ? pullBackView(g, source.layout.shape, rule) : noGradient("a view by strides");
    };
    this.entries.push({
      inputs: [source],
      outputs: [this.watch(view)],
      saved: [],
      pullBack: ([g]) => [() => pullBack(g)],
    });
  }

  /** Copies every saved operand that someone else could still change, for a walk back that comes later. */
  snapshotAll(): void {
    for (const allocation of [...this.savedByMemory.keys()])
      if (!this.variableMemory.has(allocation)) this.snapshot(allocation);
    for (const array of this.variables.keys()) if (array.isKept) this.snapshot(array.allocation);
  }

  /**
   * Walks back from the `seeds`, and gives the cotangents of the watched arrays. With `isLast`, what was saved is freed
   * on the way. Call it inside a scope, with the tape no longer recording.
   */
  backward(seeds: readonly (readonly [Variable, NDArray])[], isLast: boolean): Cotangents {
    const cotangents = new Cotangents();
    for (const [variable, seed] of seeds) cotangents.add(variable, seed);
    for (const { inputs, outputs, saved, pullBack } of this.entries.toReversed()) {
      scope(() => {
        const given = outputs.map((output) => (output && cotangents.take(output)) as NDArray);
        if (!given.some(Boolean)) return;
        const pullbacks = pullBack(given);
        inputs.forEach((input, index) => {
          const g = input && pullbacks[index]?.();
          if (g) cotangents.add(input, g);
        });
      });
      if (isLast) disposeAll(saved);
    }
    return cotangents;
  }

  release(): void {
    for (const { saved } of this.entries.splice(0)) disposeAll(saved);
  }

  private save(array: NDArray): Saved {
    const { allocation } = array;
    // A typed array over the memory can change it at any moment.
    if (allocation.isLent) return { array: this.detached(() => array.copy()) };
    const saved = { array: unscoped(() => array.view(array.layout)) };
    const others = this.savedByMemory.get(allocation);
    if (others) others.push(saved);
    else this.savedByMemory.set(allocation, [saved]);
    return saved;
  }

  private snapshot(allocation: Allocation): void {
    for (const saved of this.savedByMemory.get(allocation) ?? []) {
      const original = saved.array;
      saved.array = this.detached(() => original.copy());
      original.dispose();
    }
    this.savedByMemory.delete(allocation);
  }

  /** An array of the tape's own, whose making only the tapes outside this one see. */
  private detached(make: () => NDArray): NDArray {
    const { tracer, tapes } = currentMode();
    const outer = tapes.includes(this) ? tapes.slice(0, tapes.indexOf(this)) : tapes;
    return inMode({ tracer, tapes: outer }, () => unscoped(make));
  }
}
