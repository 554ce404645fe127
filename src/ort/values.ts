// Tensors as a session's arrays, and its arrays as tensors.
import { NdError, show } from "../errors.js";
import { sameNumbers } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { checkSize, holds } from "./data.js";
import { CpuTensor, type Tensor } from "./tensor.js";
import { download, upload } from "./transfer.js";

/** @internal Goes by the members, because libraries make their tensors with a copy of onnxruntime-common. */
export function isTensor(value: unknown): value is Tensor {
  return typeof value === "object" && value !== null && "type" in value && "dims" in value && "data" in value;
}

/** @internal An array, for the caller to dispose, of what the tensor holds now. */
export function arrayOf(name: string, tensor: unknown): NDArray {
  if (!isTensor(tensor))
    throw new NdError("argument", `run: the input ${show(name)} must be a Tensor, got ${show(tensor)}`);
  const { type, dims } = tensor;
  const resident = CpuTensor.residentOf(tensor);
  // Libraries assign to `dims`, though it is declared read-only.
  if (resident !== undefined && sameNumbers(resident.layout.shape, dims)) return resident.view(resident.layout);
  const { data } = tensor;
  const what = `run: the input "${name}"`;
  if (type === "string") throw new NdError("unsupported", `${what} holds strings, which no model here takes`);
  if (!holds(type, data)) throw new NdError("dtype", `${what} has type ${show(type)}, but its data is ${show(data)}`);
  checkSize(what, type, dims, data.length);
  return upload(type, data, dims);
}

/**
 * @internal A read-only result is a part of a decoder's cache, which the next run extends in place,
 * so it stays where it is. Any other leaves linear memory at once, and so never waits for the garbage collector.
 */
export function tensorOf(result: NDArray): Tensor {
  if (result.isReadOnly) return new CpuTensor(result.view(result.layout));
  return new CpuTensor(result.dtype, download(result), result.layout.shape.slice());
}

/** @internal Writes a result to the tensor that the caller made for it. */
export function fillTensor(name: string, tensor: Tensor, result: NDArray): Tensor {
  const { type, dims, data } = tensor;
  if (type !== result.dtype || !sameNumbers(dims, result.layout.shape)) {
    const [found, given] = [`${result.dtype} ${show(result.shape)}`, `${type} ${show(dims)}`];
    const message = `run: the output ${show(name)} is ${found}, but its tensor in fetches is ${given}`;
    throw new NdError(type === result.dtype ? "shape" : "dtype", message);
  }
  const { buffer, byteOffset, byteLength } = data as Uint8Array;
  new Uint8Array(buffer, byteOffset, byteLength).set(new Uint8Array(download(result).buffer));
  return tensor;
}
