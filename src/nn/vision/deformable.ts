// Convolution whose taps are each moved by an offset, which is given for every place of the result.
import { vision } from "../../../build/modules/vision.js";
import type { TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape, sizeOf } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { rangesFor } from "../../ndarray/split.js";
import { stack } from "../../ops/shape/index.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { type Convolution, type ConvolutionOptions, checkFilters } from "../convolution.js";
import { packDense } from "../dense.js";
import { castTo, checkExactly, checkType, compact, workable } from "../operands.js";
import { checkPlane, withWindowRecord } from "../window.js";
import { checkImages, withChannelsLast } from "./images.js";

const CALLER = "deformConv";

/** All that the panels do not say of a layer. */
export interface Deformable {
  readonly type: TypeInfo;
  readonly channels: number;
  readonly filters: number;
  readonly offsetGroups: number;
  convolutionFor(shape: readonly number[]): Convolution;
}

interface Deformation extends Convolution {
  readonly filters: number;
  readonly offsetGroups: number;
  readonly hasMask: boolean;
  /** The places to compute, counted over all the images, if not all. */
  readonly range?: readonly [first: number, count: number];
}

/** The inputs are `x` with its channels last, the panels, the offsets, and perhaps a mask and a bias. */
const deformOp: Op<Deformation> = {
  name: CALLER,
  rule({ caller, inputs: [x], params: { axes, filters } }) {
    checkPlane(caller, axes);
    return packed(x.type, [x.layout.shape[0], filters, ...axes.map(({ output }) => output)]);
  },
  kernel({ inputs: [x, panels, offsets, ...rest], outputs: [y], params }) {
    const { axes, groups, offsetGroups, filters, range = [0, y.layout.size / filters] } = params;
    const [mask, bias] = params.hasMask ? rest : [undefined, ...rest];
    withWindowRecord(axes, (window) =>
      // biome-ignore format: the counts, the arrays
      kernelsOf(vision).convolveDeformed(
        y.type.code, window, axes.length, range[0], range[1], groups, offsetGroups, x.layout.shape[1], filters,
        y.address, x.address, panels.address, bias?.address ?? 0, offsets.address, mask?.address ?? 0,
      ),
    );
  },
  split(call) {
    const { axes, groups, filters } = call.params;
    const { size } = call.outputs[0].layout;
    const depth = (sizeOf(axes.map(({ kernel }) => kernel)) * call.inputs[0].layout.shape[1]) / groups;
    return rangesFor(size * depth, size / filters, 1).map((range) => ({ ...call, params: { ...call.params, range } }));
  },
};

/** Checks the weights and the bias, and gives the weights' panels. */
export function packDeformable(
  weights: NDArray,
  bias: NDArray | undefined,
  options: ConvolutionOptions & { readonly offsetGroups: number },
): [Deformable, NDArray] {
  const convolutionFor = checkFilters(weights, bias, options);
  const { groups = 1, offsetGroups } = options;
  const [filters, inGroup] = weights.layout.shape;
  const channels = groups * inGroup;
  if (!(offsetGroups > 0 && channels % offsetGroups === 0)) {
    throw new NdError("shape", `${CALLER}: ${channels} channels do not make ${offsetGroups} groups for the offsets`);
  }
  const panels = scope(() => {
    // A patch has the channels of each tap side by side.
    const byTap = weights.reshape([groups, filters / groups, inGroup, -1]).transpose([0, 3, 2, 1]);
    return stack(Array.from({ length: groups }, (_, at) => packDense(byTap.slice(at).reshape([-1, filters / groups]))));
  });
  return [{ type: weights.type, channels, filters, offsetGroups, convolutionFor }, panels];
}

/** ONNX's DeformConv. */
export function convolveDeformed(
  { type, channels, filters, offsetGroups, convolutionFor }: Deformable,
  x: NDArray,
  panels: NDArray,
  offsets: NDArray,
  bias?: NDArray,
  mask?: NDArray,
): NDArray {
  checkImages(CALLER, checkType(`${CALLER}: x`, x, type), 1, 3);
  const { shape } = x.layout;
  if (shape[1] !== channels) {
    throw new NdError("shape", `${CALLER}: x must have ${channels} channels, got shape ${showShape(shape)}`);
  }
  const convolution = convolutionFor(shape);
  const places = convolution.axes.map(({ output }) => output);
  const taps = offsetGroups * sizeOf(convolution.axes.map(({ kernel }) => kernel));
  checkExactly(`${CALLER}: the offsets`, offsets, type, [shape[0], taps * places.length, ...places]);
  if (mask) checkExactly(`${CALLER}: the mask`, mask, type, [shape[0], taps, ...places]);
  return scope(() => {
    const inputs = [withChannelsLast(x), panels, ...compact(offsets, mask, bias).map(workable)];
    const deformation = { ...convolution, filters, offsetGroups, hasMask: mask !== undefined };
    return castTo(type, apply(CALLER, deformOp, inputs, deformation));
  });
}
