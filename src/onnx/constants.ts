// The values that are known at load.
import { NdError } from "../errors.js";
import type { Definition } from "../graph/definition.js";
import { isOperation, type Node, type Value } from "../graph/node.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope, unscoped } from "../ndarray/scope.js";
import type { Work } from "./ops/operator.js";
import type { TensorProto } from "./schema.js";
import type { SharedWeights } from "./shared-weights.js";
import { rawElementsOf } from "./tensor.js";

/** Weights stay in their file until they are read, so those that get packed never lie in linear memory twice. */
export class Constants {
  private readonly readers = new Map<Value | undefined, () => NDArray>();
  private readonly tensors = new Map<Value, TensorProto | undefined>();
  private readonly held: NDArray[] = [];

  constructor(private readonly shared: SharedWeights | undefined) {}

  /** `read` makes the array anew each time. `tensor` is what it is made from, for an initializer. */
  add(value: Value, read: () => NDArray, tensor?: TensorProto): void {
    this.readers.set(value, read);
    this.tensors.set(value, tensor);
  }

  /** It takes a handle of its own, until the model is loaded. */
  hold(value: Value, array: NDArray): void {
    const handle = unscoped(() => array.view(array.layout));
    this.held.push(handle);
    this.add(value, () => handle.view(handle.layout));
  }

  /** Makes constants of a node's results, if its inputs all are. Gives whether it did. */
  fold({ work, inputs, outputs }: Node, isConditional: boolean): boolean {
    if (!isOperation(work) || !inputs.every((value) => !value || this.has(value))) return false;
    const evaluate = (): NDArray[] => [work.run(inputs.map((value) => this.read(value) as NDArray))].flat();
    try {
      scope(() => {
        const results = evaluate();
        // Dequantized weights are large, and are mostly read once more, to be packed.
        const isRemade = (work as Work).staysInGraph;
        for (const [index, value] of outputs.entries()) {
          if (value && isRemade) this.add(value, () => scope(() => evaluate()[index]));
          else if (value) this.hold(value, results[index]);
        }
      });
      return true;
    } catch (error) {
      // A branch may be guarded against exactly this failure.
      if (isConditional && error instanceof NdError) return false;
      throw error;
    }
  }

  /** The constant as an array that the graph keeps. */
  handTo(owner: Definition, value: Value): NDArray {
    const tensor = this.tensors.get(value);
    const raw = this.shared && tensor && rawElementsOf(tensor);
    return scope(() => {
      // It goes from its file to the stash with no copy between, and needs no memory at all if it is there already.
      const entry = raw && this.shared?.entryFor(...raw);
      if (entry) return owner.own(() => entry.view(entry.layout));
      const array = this.read(value) as NDArray;
      return owner.keep(array.layout.isPackedIn("c") ? array : array.copy());
    });
  }

  /** Lets go of the file, which closures of the finished graph could otherwise keep alive through this. */
  [Symbol.dispose](): void {
    this.readers.clear();
    this.tensors.clear();
    for (const handle of this.held.splice(0)) handle.dispose();
  }

  has(value: Value | undefined): value is Value {
    return this.readers.has(value);
  }

  /** An array that belongs to the current scope and must not be written to, or undefined if the value is not known. */
  read(value: Value | undefined): NDArray | undefined {
    return this.readers.get(value)?.();
  }

  /** The value as a number, if it is known and is a float32 without axes. */
  scalar(value: Value | undefined): number | undefined {
    return scope(() => {
      const array = this.read(value);
      return array?.ndim === 0 && array.dtype === "float32" ? (array.item() as number) : undefined;
    });
  }
}
