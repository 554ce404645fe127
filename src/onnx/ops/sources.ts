// Operators that make arrays from attributes and shapes.
import type { DType, Scalar } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { array, full, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { arange, eye } from "../../ops/create/index.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import type { Attributes } from "../attributes.js";
import { narrowTypeOf } from "../narrow.js";
import { tensorReader, typeOfCode } from "../tensor.js";
import { narrowTo } from "./casts.js";
import {
  castLike,
  type Inputs,
  integersIn,
  type NodeContext,
  type Operators,
  operator,
  type Work,
} from "./operator.js";

function constantOf(attributes: Attributes): () => NDArray {
  const tensor = attributes.tensor("value");
  if (tensor) return tensorReader(tensor);
  const integers = attributes.exact("value_int", "integer") ?? attributes.exact("value_ints", "integers");
  if (integers !== undefined) return () => array(integers, { dtype: "int64" });
  const floats = attributes.has("value_float") ? attributes.float("value_float") : attributes.floats("value_floats");
  if (floats !== undefined) return () => array(floats, { dtype: "float32" });
  attributes.checkAllRead();
  throw new NdError("format", "it has no value");
}

function constantOfShape({ attributes }: NodeContext): Work {
  const tensor = attributes.tensor("value");
  // The element is taken out now, because the tensor is a view of the whole file.
  using single = tensor ? tensorReader(tensor)() : zeros([], { dtype: "float32" });
  return { narrowType: narrowTypeOf(tensor?.dataType), run: filledWith(single.item(), single.dtype) };
}

function filledWith(element: Scalar, dtype: DType): Work["run"] {
  return ([shape]) => full(integersIn("the shape", shape), element, { dtype });
}

function range([start, limit, delta]: Inputs): NDArray {
  if (limit.type !== start.type || delta.type !== start.type) {
    throw new NdError("dtype", `its inputs must have one dtype, got ${start.dtype}, ${limit.dtype} and ${delta.dtype}`);
  }
  const [from, to, step] = [start, limit, delta].map((bound) => bound.item() as number | bigint);
  if (Number(step) === 0) throw new NdError("argument", "delta must not be zero");
  const count = Math.max(Math.ceil(Number((to as number) - (from as number)) / Number(step)), 0);
  return scope(() => {
    const indices = arange(0, count, 1, { dtype: start.type.kind === "float" ? "float64" : "int64" });
    return castLike(start, add(multiply(indices, step), from));
  });
}

export function sourceOperators(): Operators {
  return {
    Constant: operator(1, 0, ({ attributes }) => ({
      narrowType: narrowTypeOf(attributes.tensor("value")?.dataType),
      run: constantOf(attributes),
    })),
    ConstantOfShape: operator(9, 1, constantOfShape),
    EyeLike: operator(9, 1, ({ attributes }) => {
      const dtype = attributes.has("dtype") ? typeOfCode(attributes.integer("dtype")).name : undefined;
      const k = attributes.integer("k", 0);
      return ([a]) => eye(a.layout.shape as [number, number], { k, dtype: dtype ?? a.dtype });
    }),
    Range: operator(11, 3, (node) => {
      // It asks for at least float32 on the way, and gets float64.
      node.attributes.ignore("stash_type");
      const narrow = node.narrowType(0);
      return narrow ? (inputs) => scope(() => narrowTo(narrow, range(inputs))) : range;
    }),
    Shape: operator(1, 1, ({ attributes }) => {
      const start = attributes.integer("start", 0);
      const end = attributes.integer("end", Number.POSITIVE_INFINITY);
      return ([a]) => array(a.layout.shape.slice(start, end), { dtype: "int64" });
    }),
    Size: operator(
      1,
      1,
      () =>
        ([a]) =>
          array(BigInt(a.size)),
    ),
  };
}
