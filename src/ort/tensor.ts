// onnxruntime's `Tensor`.
import { NdError } from "../errors.js";
import { NDArray } from "../ndarray/ndarray.js";
import {
  checkData,
  checkSize,
  type DataTypeMap as DataByType,
  type ElementOfTensor,
  inferType,
  type TensorData,
  type TensorType,
} from "./data.js";
import {
  drawImage,
  encodeImage,
  type ImageSource,
  readImage,
  type TensorFromImageOptions,
  type TensorToImageOptions,
} from "./image.js";
import { download } from "./transfer.js";

/** Where a tensor's elements are. Here it is always `"cpu"`, or `"none"` after `dispose`. */
export type DataLocation = "none" | "cpu" | "cpu-pinned" | "texture" | "gpu-buffer" | "ml-tensor";

/** A tensor whose type the compiler knows. */
export interface TypedTensor<T extends TensorType> {
  /** The type of the elements. */
  readonly type: T;
  /** The extent of each axis. */
  readonly dims: readonly number[];
  /** The number of elements. */
  readonly size: number;
  /** The elements in row-major order: an ordinary, writable array, which stays valid for good. */
  readonly data: DataByType[T];
  /** `"cpu"`, or `"none"` after `dispose`. */
  readonly location: DataLocation;
  /** `data`, as a promise. */
  getData(releaseData?: boolean): Promise<DataByType[T]>;
  /** A tensor over the same `data`, with other dims. */
  reshape(dims: readonly number[]): TypedTensor<T>;
  /** The first image of a tensor of four axes. It needs a browser. */
  toImageData(options?: TensorToImageOptions): ImageData;
  /** That image as the `data:` URL of a PNG file. It needs a page. */
  toDataURL(options?: TensorToImageOptions): string;
  /** Lets go of the elements. It is never needed. */
  dispose(): void;
}

/** An input or output of an `InferenceSession`. */
export type Tensor = TypedTensor<TensorType>;

/** The names that onnxruntime gives to the types around a tensor. */
export declare namespace Tensor {
  type Type = TensorType;
  type DataType = TensorData;
  type DataTypeMap = DataByType;
  type ElementType = ElementOfTensor<TensorType>;
  type ElementTypeMap = { [T in TensorType]: ElementOfTensor<T> };
  type DataLocation = Tensor["location"];
}

/** What a tensor of some type can be made from. */
export type TensorSource<T extends TensorType> =
  | DataByType[T]
  | readonly ElementOfTensor<T>[]
  | (T extends "string" ? never : readonly number[])
  | (T extends "uint8" ? Uint8ClampedArray : never);

/** The types that a tensor can get from the class of its typed array, when no type is named. */
export type InferredTensorType = Exclude<TensorType, "float16" | "bool" | "int4" | "uint4" | "string">;

/** The ways to make a tensor. */
export interface TensorConstructor {
  /** A tensor over `data`, which is not copied if it is a typed array. It has one axis by default. */
  new <T extends TensorType>(type: T, data: TensorSource<T>, dims?: readonly number[]): TypedTensor<T>;
  /** A tensor of strings. */
  new (data: readonly string[], dims?: readonly number[]): TypedTensor<"string">;
  /** A tensor of truth values. */
  new (data: readonly boolean[], dims?: readonly number[]): TypedTensor<"bool">;
  /** A tensor of bytes, such as a canvas gives. */
  new (data: Uint8ClampedArray, dims?: readonly number[]): TypedTensor<"uint8">;
  /** A tensor of the type that `data` holds. */
  new <Data extends TensorData>(
    data: Data,
    dims?: readonly number[],
  ): TypedTensor<{ [T in InferredTensorType]: Data extends DataByType[T] ? T : never }[InferredTensorType]>;
  /** A tensor of one image, with dims `[1, channels, height, width]` by default. It needs a browser. */
  fromImage(
    image: ImageSource,
    options?: TensorFromImageOptions,
  ): Promise<TypedTensor<"float32"> | TypedTensor<"uint8">>;
  /** The same as the constructor. */
  fromPinnedBuffer<T extends TensorType>(type: T, buffer: DataByType[T], dims?: readonly number[]): TypedTensor<T>;
}

function noDevice(caller: string): NdError {
  return new NdError("unsupported", `${caller}: ndwasm runs on the CPU, and its tensors are never on a GPU`);
}

/** @internal */
export class CpuTensor implements Tensor {
  readonly type: TensorType;
  readonly dims: readonly number[];
  readonly size: number;
  /** Under onnxruntime's name, by which programs read a tensor that has been posted to another thread. */
  cpuData: TensorData | undefined;
  /** Holds the elements until `data` is first read, in a tensor that is likely only to be fed back. */
  #resident: NDArray | undefined;

  /** Takes `(type, data, dims?)`, `(data, dims?)`, or an array to keep. */
  constructor(first: unknown, second?: unknown, third?: unknown) {
    if (first instanceof NDArray) {
      this.type = first.dtype as TensorType;
      this.dims = first.layout.shape.slice();
      this.size = first.size;
      this.cpuData = undefined;
      this.#resident = first;
      return;
    }
    const isNamed = typeof first === "string";
    this.type = isNamed ? (first as TensorType) : inferType(first);
    const data = checkData(this.type, isNamed ? second : first);
    this.dims = ((isNamed ? third : second) ?? [data.length]) as number[];
    this.size = checkSize("Tensor", this.type, this.dims, data.length);
    this.cpuData = data;
  }

  /** The array that holds a tensor's elements, if they have not left linear memory. */
  static residentOf(tensor: object): NDArray | undefined {
    return #resident in tensor ? tensor.#resident : undefined;
  }

  static async fromImage(image: ImageSource, options: TensorFromImageOptions = {}): Promise<Tensor> {
    const { data, dims } = await readImage(image, options);
    return new CpuTensor(data, dims);
  }

  static fromPinnedBuffer(type: TensorType, buffer: TensorData, dims?: readonly number[]): Tensor {
    return new CpuTensor(type, buffer, dims);
  }

  static fromTexture(): never {
    throw noDevice("fromTexture");
  }

  static fromGpuBuffer(): never {
    throw noDevice("fromGpuBuffer");
  }

  static fromMLTensor(): never {
    throw noDevice("fromMLTensor");
  }

  get data(): TensorData {
    if (this.#resident !== undefined) {
      // The program may now write to the copy, so that alone counts from here on.
      const data = download(this.#resident);
      this.dispose();
      this.cpuData = data;
    }
    if (this.cpuData === undefined) throw new NdError("disposed", "the tensor can no longer be used: it was disposed");
    return this.cpuData;
  }

  get location(): DataLocation {
    return (this.cpuData ?? this.#resident) === undefined ? "none" : "cpu";
  }

  async getData(): Promise<TensorData> {
    return this.data;
  }

  reshape(dims: readonly number[]): Tensor {
    return new CpuTensor(this.type, this.data, dims);
  }

  toImageData(options: TensorToImageOptions = {}): ImageData {
    return drawImage("toImageData", this, options);
  }

  toDataURL(options: TensorToImageOptions = {}): string {
    return encodeImage(drawImage("toDataURL", this, options));
  }

  dispose(): void {
    this.#resident?.dispose();
    this.#resident = undefined;
    this.cpuData = undefined;
  }
}

/** Makes tensors, as in `new Tensor("float32", data, [1, 3])`. */
export const Tensor = CpuTensor as unknown as TensorConstructor;
