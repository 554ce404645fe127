// Convolutions of quantized images. Call these inside a scope.
import { Terms } from "../../../assembly/abi/quantized.js";
import { checkInteger } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, showShape, sizeOf } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { eye } from "../../ops/create/index.js";
import { where } from "../../ops/elementwise/index.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { vectorOf } from "../operands.js";
import { checkBytes } from "../quantize.js";
import { checkPlane, Window, type WindowOptions } from "../window.js";
import { channelsFirst, pixelsOf } from "./channels-last.js";
import { applyLayer, type IntegerLayer, type PackedLayer, type Packing, packPanels, repaysBounds } from "./layer.js";

const CALLER = "convInteger";
/** A group of fewer filters spends more time gathering its patches than multiplying them. */
const FEWEST_FILTERS = 16;

/** Each channel `times` over, next to itself. */
function repeatChannels(x: NDArray, times: number): NDArray {
  const { shape } = x.layout;
  const repeated = broadcastTo(x.reshape([...shape, 1]), [...shape, times]);
  return repeated.reshape(shape.with(-1, shape[shape.length - 1] * times));
}

/** How many neighbouring groups to take as one. */
function groupsToMerge(groups: number, filters: number): number {
  let count = Math.max(Math.floor((FEWEST_FILTERS * groups) / filters), 1);
  while (groups % count !== 0) count--;
  return count;
}

/** The weights when each `count` groups are one, in which a filter gives the others' channels no weight. */
function mergeGroups(w: NDArray, wZero: NDArray | undefined, groups: number, count: number): NDArray {
  const [filters, channels, ...kernel] = w.layout.shape;
  const byGroup = [groups / count, count, filters / groups, 1];
  checkBytes(`${CALLER}: the weights`, w, wZero);
  const zeroPoints = vectorOf(`${CALLER}: the weights' zero point`, wZero ?? zeros([]), w.type, filters);
  const isOwn = eye(count, { dtype: "bool" }).reshape([count, 1, count, 1]);
  const merged = where(isOwn, w.reshape([...byGroup, -1]), zeroPoints.reshape([...byGroup, 1]));
  return merged.reshape([filters, count * channels, ...kernel]);
}

function convolutionOf(packing: Packing, window: Window, channels: number): IntegerLayer {
  return (operands, activation) => {
    const { shape } = operands.x.layout;
    const axes = window.over(shape);
    if (shape[1] !== channels) {
      const message = `${CALLER}: x must have ${channels} channels, got shape ${showShape(shape)}`;
      throw conflictError(message, shape[1], channels);
    }
    checkPlane(CALLER, axes);
    const pixels = pixelsOf(CALLER, checkBytes(`${CALLER}: x`, operands.x));
    const times = packing.terms === Terms.Taps ? packing.columns / channels : 1;
    const x = times > 1 ? repeatChannels(pixels, times) : pixels;
    const y = applyLayer(CALLER, packing, axes, { ...operands, x }, activation);
    return y.type === TYPES.int32 ? y : channelsFirst(y);
  };
}

/** `w` is `[filters, channels / groups, ...kernel]`. Weights that are `isLasting` are used many times. */
export function packFilters(
  w: NDArray,
  wZero: NDArray | undefined,
  options: WindowOptions & { groups?: number },
  isLasting: boolean,
): PackedLayer {
  const [filters, channels, ...kernel] = w.layout.shape;
  const groups = checkInteger(`${CALLER}: groups`, options.groups ?? 1, 1);
  if (w.ndim < 3 || w.size === 0 || filters % groups !== 0) {
    const message = `weights of shape ${showShape(w.shape)} do not make ${groups} groups of kernels`;
    throw new NdError("shape", `${CALLER}: ${message}`);
  }
  const window = new Window(CALLER, kernel, options);
  const taps = sizeOf(kernel);
  const isDepthwise = channels === 1 && groups > 1;
  const merged = isDepthwise ? 1 : groupsToMerge(groups, filters);
  if (merged > 1) {
    return packFilters(
      mergeGroups(w, wZero, groups, merged),
      wZero,
      { ...options, groups: groups / merged },
      isLasting,
    );
  }
  const matrices = isDepthwise ? 1 : groups;
  const [depth, columns] = [taps * channels, filters / matrices];
  // Winograd's method, which takes most kernels of 3 by 3, has no use for bounds.
  const isBounded = isLasting && !isDepthwise && taps !== 9 && repaysBounds(depth, columns);
  const packing = { terms: isDepthwise ? Terms.Taps : Terms.Patches, groups: matrices, depth, columns, isBounded };
  const byTap = w.reshape([matrices, columns, channels, taps]).transpose([0, 3, 2, 1]);
  return {
    panels: packPanels(CALLER, packing, byTap, wZero),
    channels: { count: filters, trailing: kernel.length, rank: w.ndim },
    run: convolutionOf(packing, window, groups * channels),
  };
}
