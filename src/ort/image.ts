// Tensors from images and images from tensors, in a browser.
import { checkChoice, checkInteger } from "../checks.js";
import { NdError, show } from "../errors.js";

/** The order of an image's channels. */
export type ImageFormat = "RGB" | "RGBA" | "BGR" | "RBG";

/** Whether the channels come before the rows and columns, or after them. */
export type ImageTensorLayout = "NCHW" | "NHWC";

/** One number for all channels, or one for each of red, green, blue and alpha. */
export type PerChannel = number | readonly number[];

/** How pixels and elements correspond. */
export interface ImageOptions {
  /** `"NCHW"` by default. */
  tensorLayout?: ImageTensorLayout;
  /** A pixel becomes `(pixel + bias) / mean`, and an element `(element - bias) * mean`. They are 0 and 255 by default. */
  norm?: { bias?: PerChannel; mean?: PerChannel };
}

/** Options of `Tensor.fromImage`. */
export interface TensorFromImageOptions extends ImageOptions {
  /** The tensor's channels: `"RGBA"` by default for an `<img>`, and `"RGB"` for anything else. */
  tensorFormat?: ImageFormat;
  /** `"float32"` by default. `"uint8"` gives the pixels as they are. */
  dataType?: "float32" | "uint8";
  /** The height to scale the image to. */
  resizedHeight?: number;
  /** The width to scale the image to. */
  resizedWidth?: number;
  /** Has no effect: an image knows its height. */
  height?: number;
  /** Has no effect: an image knows its width. */
  width?: number;
}

/** Options of a tensor's `toImageData` and `toDataURL`. */
export interface TensorToImageOptions extends ImageOptions {
  /** The tensor's channels, `"RGB"` by default. */
  format?: ImageFormat;
}

/** An image, or the address of one. */
export type ImageSource = ImageData | HTMLImageElement | ImageBitmap | string;

interface Planes {
  type: string;
  data: ArrayLike<unknown>;
  dims: readonly number[];
}

const FORMATS: readonly ImageFormat[] = ["RGB", "RGBA", "BGR", "RBG"];
const PIXEL = "RGBA";

function isChannelsLast(caller: string, { tensorLayout = "NCHW" }: ImageOptions): boolean {
  return checkChoice(`${caller}: tensorLayout`, tensorLayout, ["NCHW", "NHWC"]) === "NHWC";
}

function valueFor(values: PerChannel | undefined, place: number, otherwise: number): number {
  return (typeof values === "number" ? values : values?.[place]) ?? otherwise;
}

/** For each channel of a tensor, its place in a pixel and its scaling. */
function channelsOf(format: ImageFormat, { norm }: ImageOptions, type: string) {
  return Array.from(format, (letter) => {
    const place = PIXEL.indexOf(letter);
    const mean = valueFor(norm?.mean, place, type === "uint8" ? 1 : 255);
    return { place, mean, bias: valueFor(norm?.bias, place, 0) };
  });
}

function checkHasCanvas(caller: string): void {
  if (typeof OffscreenCanvas === "undefined") throw new NdError("unsupported", `${caller}: this host has no canvas`);
}

async function decode(image: ImageSource): Promise<ImageBitmap> {
  try {
    return await createImageBitmap(typeof image === "string" ? await (await fetch(image)).blob() : image);
  } catch (cause) {
    throw new NdError("format", `fromImage: ${show(image)} cannot be read as an image`, { cause });
  }
}

async function pixelsOf(image: ImageSource, options: TensorFromImageOptions): Promise<ImageData> {
  checkHasCanvas("fromImage");
  const { resizedWidth, resizedHeight } = options;
  // A canvas multiplies colours by alpha, which loses bits.
  if (image instanceof ImageData && (resizedWidth ?? resizedHeight) === undefined) return image;
  const bitmap = await decode(image);
  try {
    const { width: shownWidth, height: shownHeight } = typeof image === "string" ? bitmap : image;
    const width = checkInteger("fromImage: resizedWidth", resizedWidth ?? shownWidth, 1);
    const height = checkInteger("fromImage: resizedHeight", resizedHeight ?? shownHeight, 1);
    const context = new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
    context.drawImage(bitmap, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } finally {
    bitmap.close();
  }
}

/** @internal The elements and dims of a tensor that holds one image. */
export async function readImage(
  image: ImageSource,
  options: TensorFromImageOptions,
): Promise<{ data: Float32Array | Uint8Array; dims: number[] }> {
  const isElement = typeof HTMLImageElement !== "undefined" && image instanceof HTMLImageElement;
  const format = checkChoice("fromImage: tensorFormat", options.tensorFormat ?? (isElement ? "RGBA" : "RGB"), FORMATS);
  const type = checkChoice("fromImage: dataType", options.dataType ?? "float32", ["float32", "uint8"]);
  const isLast = isChannelsLast("fromImage", options);
  const { data: pixels, width, height } = await pixelsOf(image, options);
  const [area, count] = [width * height, format.length];
  const [channelStep, pixelStep] = isLast ? [1, count] : [area, 1];
  const data = new (type === "uint8" ? Uint8ClampedArray : Float32Array)(area * count);
  channelsOf(format, options, type).forEach(({ place, bias, mean }, channel) => {
    for (let at = 0; at < area; at++)
      data[channel * channelStep + at * pixelStep] = (pixels[4 * at + place] + bias) / mean;
  });
  return {
    data: data instanceof Float32Array ? data : new Uint8Array(data.buffer),
    dims: isLast ? [1, height, width, count] : [1, count, height, width],
  };
}

/** @internal The first image of a tensor. */
export function drawImage(caller: string, { type, data, dims }: Planes, options: TensorToImageOptions): ImageData {
  checkHasCanvas(caller);
  const format = checkChoice(`${caller}: format`, options.format ?? "RGB", FORMATS);
  const isLast = isChannelsLast(caller, options);
  const [count, height, width] = isLast ? [dims[3], dims[1], dims[2]] : dims.slice(1);
  if (dims.length !== 4 || dims.includes(0) || count < format.length) {
    const expected = `an ${options.tensorLayout ?? "NCHW"} image in ${format}`;
    throw new NdError("shape", `${caller}: dims ${show(dims)} are not those of ${expected}`);
  }
  const area = width * height;
  const [channelStep, pixelStep] = isLast ? [1, count] : [area, 1];
  const pixels = new Uint8ClampedArray(4 * area).fill(255);
  channelsOf(format, options, type).forEach(({ place, bias, mean }, channel) => {
    for (let at = 0; at < area; at++) {
      pixels[4 * at + place] = (Number(data[channel * channelStep + at * pixelStep]) - bias) * mean;
    }
  });
  return new ImageData(pixels, width, height);
}

/** @internal A PNG file as a `data:` URL. */
export function encodeImage(image: ImageData): string {
  if (typeof document === "undefined") throw new NdError("unsupported", "toDataURL: a worker has no such canvas");
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  (canvas.getContext("2d") as CanvasRenderingContext2D).putImageData(image, 0, 0);
  return canvas.toDataURL();
}
