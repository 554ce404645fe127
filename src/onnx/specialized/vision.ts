// The operators of detectors, and of networks that warp images.
import { Interpolation, Outside, RegionPooling } from "../../../assembly/abi/vision.js";
import { NdError, show } from "../../errors.js";
import { checkShape, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { castTo, checkExactly, checkFloats, checkRank, workable } from "../../nn/operands.js";
import { convolveDeformed, packDeformable } from "../../nn/vision/deformable.js";
import { gridSample } from "../../nn/vision/grid-sample.js";
import { poolRegions } from "../../nn/vision/regions.js";
import { suppressBoxes } from "../../nn/vision/suppression.js";
import { arange } from "../../ops/create/index.js";
import { add, divide, multiply } from "../../ops/elementwise/index.js";
import type { Attributes } from "../attributes.js";
import { filtersOf } from "../ops/layers.js";
import {
  integersIn,
  layered,
  type NodeContext,
  numberIn,
  type Operators,
  operator,
  type Work,
} from "../ops/operator.js";
import { along } from "./along.js";

/** Along each axis of a region's result, and of the samples in a bin. Models have 2 to 28. */
const MAX_BINS = 1024;

/** The first of `choices` is the default. */
function chosen<T>(attributes: Attributes, name: string, choices: Record<string, T>): T {
  return choices[attributes.choice(name, Object.keys(choices))];
}

function gridSampling({ attributes }: NodeContext): Work["run"] {
  const sampling = {
    // The names that begin with "bi" are those before opset 20.
    interpolation: chosen(attributes, "mode", {
      linear: Interpolation.Linear,
      bilinear: Interpolation.Linear,
      nearest: Interpolation.Nearest,
      cubic: Interpolation.Cubic,
      bicubic: Interpolation.Cubic,
    }),
    outside: chosen(attributes, "padding_mode", {
      zeros: Outside.Zeros,
      border: Outside.Border,
      reflection: Outside.Reflection,
    }),
    alignCorners: attributes.flag("align_corners"),
  };
  return ([x, grid]) => gridSample(x, grid, sampling);
}

/** Each place's coordinates, from -1 to 1 and the last axis first, times `theta`, whose last column is added. */
function affineGrid({ attributes }: NodeContext): Work["run"] {
  const alignsCorners = attributes.flag("align_corners");
  const coordinatesOf = (extent: number): NDArray => {
    const doubled = arange(1 - extent, extent, 2, { dtype: "float64" });
    return divide(doubled, alignsCorners && extent > 1 ? extent - 1 : extent);
  };
  return ([theta, size]) =>
    scope(() => {
      const [images, , ...extents] = checkShape("the size", integersIn("the size", size));
      const rank = extents.length;
      if (rank !== 2 && rank !== 3) throw new NdError("shape", `the size must have 4 or 5 entries, got ${size.size}`);
      const matrices = workable(checkExactly("theta", theta, checkFloats("theta", theta), [images, rank, rank + 1]));
      const column = (at: number): NDArray => matrices.slice("...", at).reshape([images, ...along(-1, rank + 1, rank)]);
      const grid = extents.reduce((sum, extent, axis) => {
        const coordinates = coordinatesOf(extent).astype(matrices.dtype);
        return add(sum, multiply(coordinates.reshape(along(axis, rank + 1, extent)), column(rank - 1 - axis)));
      }, column(rank));
      return castTo(theta.type, grid);
    });
}

function roiAlign({ attributes, opset }: NodeContext): Work["run"] {
  const coordinates = opset < 16 ? ["output_half_pixel", "half_pixel"] : ["half_pixel", "output_half_pixel"];
  const options = {
    pooling: chosen(attributes, "mode", { avg: RegionPooling.Mean, max: RegionPooling.GreatestTerm }),
    rows: attributes.count("output_height", MAX_BINS, 1),
    columns: attributes.count("output_width", MAX_BINS, 1),
    scale: attributes.float("spatial_scale", 1),
    isHalfPixel: attributes.choice("coordinate_transformation_mode", coordinates) === "half_pixel",
    ratio: attributes.integer("sampling_ratio", 0) > 0 ? attributes.count("sampling_ratio", MAX_BINS) : 0,
  };
  return ([x, boxes, images]) => poolRegions(x, boxes, images, options);
}

function maxRoiPool({ attributes }: NodeContext): Work["run"] {
  const bins = attributes.integers("pooled_shape") ?? [];
  if (bins.length !== 2 || bins.some((count) => count < 1 || count > MAX_BINS)) {
    throw new NdError("format", `pooled_shape must be two counts from 1 to ${MAX_BINS}, got ${show(bins)}`);
  }
  const [[rows, columns], scale] = [bins, attributes.float("spatial_scale", 1)];
  const options = { pooling: RegionPooling.GreatestElement, rows, columns, scale, isHalfPixel: false, ratio: 0 };
  return ([x, rois]) => {
    if (checkRank("rois", rois, 2)[1] !== 5) {
      throw new NdError("shape", `rois must have 5 columns, got shape ${showShape(rois.shape)}`);
    }
    return scope(() => poolRegions(x, rois.slice(":", "1:"), rois.slice(":", 0).astype("int64"), options));
  };
}

function deformableConvolution({ attributes }: NodeContext): Work {
  const optionsFor = filtersOf(attributes);
  const offsetGroups = attributes.integer("offset_group", 1);
  return layered({
    weights: [1, 3],
    pack([weights, biases]) {
      const [layer, panels] = packDeformable(weights, biases, { ...optionsFor(weights), offsetGroups });
      return {
        packed: [panels, biases && workable(biases)],
        run: ([x, packed, offsets, bias, mask]) => convolveDeformed(layer, x, packed, offsets, bias, mask),
      };
    },
  });
}

function nonMaxSuppression({ attributes }: NodeContext): Work {
  const isCentred = attributes.flag("center_point_box");
  // An empty tensor stands for an absent one.
  const optional = (name: string, array: NDArray | undefined) => (array?.size ? numberIn(name, array) : undefined);
  return {
    isEager: true,
    run: ([boxes, scores, most, overlap, floor]) =>
      suppressBoxes(boxes, scores, {
        isCentred,
        most: Math.floor(optional("max_output_boxes_per_class", most) || 0),
        greatestOverlap: optional("iou_threshold", overlap) ?? 0,
        floor: optional("score_threshold", floor),
      }),
  };
}

export function visionOperators(): Operators {
  return {
    AffineGrid: operator(20, 2, affineGrid),
    DeformConv: operator(19, [3, 5], deformableConvolution),
    GridSample: operator(16, 2, gridSampling),
    MaxRoiPool: operator(1, 2, maxRoiPool),
    NonMaxSuppression: operator(10, [2, 5], nonMaxSuppression),
    RoiAlign: operator(10, 3, roiAlign),
  };
}
