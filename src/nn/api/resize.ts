// The public resize.
import { checkBoolean, checkChoice, checkFinite, checkNoMore, checkOptions, unwrapBigInt } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type ResizeOptions as Interpolation, resize as interpolate, scaledExtent } from "../resize.js";
import { integersPerAxis, type PerAxis, perAxis, spatialRank } from "./arguments.js";

/** Options of `resize`. Exactly one of the first two is given. */
export interface ResizeOptions {
  /** The spatial extents of the result. */
  size?: PerAxis;
  /** What the spatial extents are multiplied by, and then rounded down. */
  scaleFactor?: PerAxis<number | bigint>;
  /** `"nearest"` by default. `"linear"` and `"cubic"` serve for any number of spatial axes. */
  mode?: "nearest" | "nearest-exact" | "linear" | "bilinear" | "trilinear" | "cubic" | "bicubic";
  /** Whether the centres of the corner elements keep their places, and not their outer edges; false by default. */
  alignCorners?: boolean;
  /** Whether shrinking averages over all the elements that it covers; false by default. */
  antialias?: boolean;
}

type Mode = NonNullable<ResizeOptions["mode"]>;

/** Each mode in ONNX's terms, and the number of spatial axes if its name says so. */
const MODES: Readonly<Record<Mode, Interpolation & { rank?: number }>> = {
  nearest: { mode: "nearest", coordinateMode: "asymmetric", nearestMode: "floor" },
  "nearest-exact": { mode: "nearest", nearestMode: "round_prefer_ceil" },
  linear: { mode: "linear" },
  bilinear: { mode: "linear", rank: 2 },
  trilinear: { mode: "linear", rank: 3 },
  cubic: { mode: "cubic" },
  bicubic: { mode: "cubic", rank: 2 },
};

/** As in Pillow, which PyTorch follows. */
const ANTIALIASED: Interpolation = { antialias: true, excludeOutside: true, cubicCoefficient: -0.5 };

function extentsOf(x: NDArray, { size, scaleFactor }: ResizeOptions, skipsSameExtent: boolean): Interpolation {
  const spatial = x.layout.shape.slice(2);
  if ((size === undefined) === (scaleFactor === undefined)) {
    throw new NdError("argument", "resize: give exactly one of size and scaleFactor");
  }
  if (size !== undefined) return { sizes: integersPerAxis("resize: size", size, spatial.length, 1) };
  const what = "resize: scaleFactor";
  const scales = perAxis(what, scaleFactor, spatial.length).map((scale) => checkFinite(what, unwrapBigInt(scale)));
  const sizes = spatial.map((extent, axis) => scaledExtent(extent * scales[axis]));
  if (sizes.some((extent) => extent < 1)) {
    throw new NdError("argument", `${what} ${show(scaleFactor)} leaves no element of shape ${showShape(x.shape)}`);
  }
  return { scales: scales.map((scale, axis) => (skipsSameExtent && sizes[axis] === spatial[axis] ? 1 : scale)) };
}

/** Resizes the spatial axes of `[batch, channels, ...spatial]`, as PyTorch's `interpolate` does. */
export function resize<X extends ArrayData>(x: X, options: ResizeOptions, ...extra: []): NDArray<DTypeOf<X>> {
  checkNoMore("resize", extra);
  return withArray("resize: x", x, (x) => {
    checkOptions("resize", options, ["size", "scaleFactor", "mode", "alignCorners", "antialias"]);
    const { mode = "nearest", alignCorners = false, antialias = false } = options;
    const rank = spatialRank("resize", x);
    const { rank: needed = rank, ...method } = MODES[checkChoice("resize: mode", mode, Object.keys(MODES) as Mode[])];
    if (needed !== rank) {
      throw new NdError(
        "shape",
        `resize: the ${mode} mode is for ${needed} spatial axes, got shape ${showShape(x.shape)}`,
      );
    }
    checkBoolean("resize: alignCorners", alignCorners);
    checkBoolean("resize: antialias", antialias);
    if (method.mode === "nearest" && (alignCorners || antialias)) {
      throw new NdError("argument", `resize: the ${mode} mode takes neither alignCorners nor antialias`);
    }
    if (alignCorners && antialias) throw new NdError("argument", "resize: give alignCorners or antialias, not both");
    return interpolate(x, {
      ...method,
      // In these modes PyTorch passes over an axis whose extent does not change, whatever its scale.
      ...extentsOf(x, options, method.mode === "linear" || antialias),
      ...(alignCorners && { coordinateMode: "align_corners" }),
      ...(antialias && ANTIALIASED),
      axes: Array.from({ length: rank }, (_, axis) => axis + 2),
    });
  });
}
