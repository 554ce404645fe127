// When an elementwise step may write over one of its inputs.
import { packedLayout } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { drawFrom } from "../runtime/allocation.js";
import type { Operation } from "./node.js";
import type { Step } from "./plan.js";

const NO_ELEMENTS = packedLayout([0]);

function fitsWithin(shape: readonly number[], target: readonly number[]): boolean {
  const added = target.length - shape.length;
  return added >= 0 && shape.every((extent, axis) => extent === 1 || extent === target[axis + added]);
}

/** Asks the operation itself, on arrays without elements, so that its rules of promotion are stated only once. */
function resultTypeOf(step: Step, operation: Operation, inputs: readonly NDArray[]): unknown {
  if (!step.typing?.inputs.every((type, index) => type === inputs[index]?.type)) {
    drawFrom(undefined);
    const result = scope(() => [operation.run(inputs.map((input) => input?.view(NO_ELEMENTS)))].flat()[0].dtype);
    step.typing = { inputs: inputs.map((input) => input?.type), result };
  }
  return step.typing.result;
}

/** An input that nothing else will read, by any view, and that has the shape and dtype of the result. */
export function overwritable(step: Step, operation: Operation, inputs: readonly NDArray[]): NDArray | undefined {
  return inputs.find(
    (input, index) =>
      step.expiring.includes(step.inputs[index]) &&
      !input.isReadOnly &&
      !input.allocation.isShared &&
      input.layout.isContiguous &&
      inputs.every((other) => !other || fitsWithin(other.layout.shape, input.layout.shape)) &&
      resultTypeOf(step, operation, inputs) === input.dtype,
  );
}
