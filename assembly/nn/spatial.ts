// The entry points of convolution and pooling. `window` is a record of `WindowAxis` words, and no count is zero.
import { Curve, Pooling } from "../abi/nn";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { widthOfType } from "../simd/types";
import { activationOf } from "./activation";
import { convolveByProduct } from "./convolve";
import { halvePlanes, suitsHalving } from "./halve";
import { Layer } from "./layer";
import { convolveDepthwise, poolPlanes } from "./slide";
import { convolveTransposed, scatterTerms } from "./transposed";
import { Window } from "./window";
import { convolveByWinograd, suitsWinograd } from "./winograd";

/** From this many filters on one channel, they fill the rows of a tile and share the packing of its patches. */
const PRODUCT_FILTERS: u32 = 4;

function layerOf(type: i32, window: usize, images: u32, y: usize, x: usize): Layer {
  const layer = scratchRecord<Layer>();
  memory.fill(changetype<usize>(layer), 0, offsetof<Layer>());
  layer.type = type;
  layer.window = changetype<Window>(window);
  layer.images = images;
  layer.y = y;
  layer.x = x;
  return layer;
}

/**
 * Most arguments are the fields of a `Layer`. The window may be over a band of rows, and `whole` is then that of the
 * image, which decides the method; otherwise it is the same. A transposed one does only the `share`-th of its `shares`.
 */
export function convolve(
  type: i32,
  transposed: i32,
  window: usize,
  whole: usize,
  share: u32,
  shares: u32,
  images: u32,
  groups: u32,
  channels: u32,
  filters: u32,
  y: usize,
  x: usize,
  weights: usize,
  biases: usize,
  curve: i32,
  alpha: f64,
  beta: f64,
): void {
  const mark = scratchMark();
  const layer = layerOf(type, window, images, y, x);
  layer.groups = groups;
  layer.channels = channels;
  layer.filters = filters;
  layer.weights = weights;
  layer.biases = biases;
  layer.activation = activationOf(curve, alpha, beta);
  if (transposed) convolveTransposed(layer, share, shares);
  else if (channels === 1 && filters < PRODUCT_FILTERS) convolveDepthwise(layer, widthOfType(type));
  else if (suitsWinograd(layer, changetype<Window>(whole), widthOfType(type))) convolveByWinograd(layer);
  else convolveByProduct(layer);
  releaseScratch(mark);
}

/** `pooling` is a `Pooling`. A maximum is NaN if any element is. */
export function pool(type: i32, pooling: i32, window: usize, planes: u32, y: usize, x: usize): void {
  const mark = scratchMark();
  const layer = layerOf(type, window, planes, y, x);
  layer.groups = 1;
  layer.channels = 1;
  layer.filters = 1;
  layer.activation = activationOf(Curve.Clip, -Infinity, Infinity);
  if (pooling === Pooling.Maximum && suitsHalving(layer)) halvePlanes(layer);
  else poolPlanes(layer, widthOfType(type), pooling);
  releaseScratch(mark);
}

/** Each plane of `y` is the sum of its blocks, which overlap as the windows do. `x` is `[planes, taps, places]`. */
export function foldBlocks(type: i32, window: usize, planes: u32, y: usize, x: usize): void {
  const mark = scratchMark();
  scatterTerms(layerOf(type, window, planes, y, x));
  releaseScratch(mark);
}
