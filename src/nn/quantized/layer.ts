// What products and convolutions of bytes share: their packed weights, and the one op that runs them all.
import type { Terms } from "../../../assembly/abi/quantized.js";
import { quantized } from "../../../build/modules/quantized.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type PlacedCall, packed } from "../../ndarray/op.js";
import { FEWEST_ROWS, rangesFor, rowsOf } from "../../ndarray/split.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { type Activation, type Epilogue, NO_EPILOGUE } from "../activation.js";
import { castTo, checkFloats, checkType, packedAs, vectorOf } from "../operands.js";
import { checkBytes, checkSingle, numberAt } from "../quantize.js";
import { type Axis, withWindowRecord } from "../window.js";

/**
 * The sums are `offsets + Σ (x - xZero) (w - wZero)`, in int32. With `xScale` and `wScale` they become the floats
 * `activation(sums xScale wScale + biases)`. With `yScale` too those are quantized; there are then no biases, and the
 * activation is a clip. Those of `w`, the offsets and the biases have one element, or one for each column or filter.
 */
export interface Operands {
  readonly x: NDArray;
  readonly xScale?: NDArray;
  readonly xZero?: NDArray;
  readonly w: NDArray;
  readonly wScale?: NDArray;
  readonly wZero?: NDArray;
  readonly offsets?: NDArray;
  readonly biases?: NDArray;
  readonly yScale?: NDArray;
  readonly yZero?: NDArray;
}

export type Role = keyof Operands;

/** Call it inside a scope. */
export type IntegerLayer = (operands: Operands, activation?: Activation) => NDArray;

export interface PackedLayer {
  readonly panels: NDArray;
  /** How many columns or filters there are, how many axes come after theirs in a result, and its rank if that is fixed. */
  readonly channels: { readonly count: number; readonly trailing: number; readonly rank?: number };
  /** Takes the panels as `w`. */
  readonly run: IntegerLayer;
}

/** What panels do not say of the matrices that they hold. */
export interface Packing {
  readonly terms: Terms;
  readonly groups: number;
  readonly depth: number;
  readonly columns: number;
  /** Whether they come with the bounds that let small terms be multiplied at twice the speed. */
  readonly isBounded: boolean;
}

/** The bounds take an eighth more memory and time to pack, which only large weights that are used again repay. */
export function repaysBounds(depth: number, columns: number): boolean {
  return depth >= 64 && columns >= 32;
}

const packOp: Op<Packing> = {
  name: "packIntegerWeights",
  rule: ({ params: { groups, depth, columns, isBounded } }) =>
    packed(TYPES.uint8, [kernelsOf(quantized).packedIntegerBytes(groups, depth, columns, Number(isBounded))]),
  kernel: ({ inputs: [w, zeroPoints], outputs: [panels], params: { groups, depth, columns, isBounded } }) =>
    // biome-ignore format: the panels, the matrices
    kernelsOf(quantized).packIntegerWeights(
      groups, depth, columns, Number(isBounded), panels.address,
      w.type.code, w.address, zeroPoints.address,
    ),
};

/** `w` has the elements of `[groups, depth, columns]`, in that order. Call it inside a scope. */
export function packPanels(caller: string, packing: Packing, w: NDArray, wZero: NDArray | undefined): NDArray {
  const { type } = checkBytes(`${caller}: the weights`, w, wZero);
  const count = packing.groups * packing.columns;
  const zeroPoints = vectorOf(`${caller}: the weights' zero point`, wZero ?? zeros([]), TYPES.int32, count);
  return apply(caller, packOp, [packedAs(w, type), zeroPoints], packing);
}

interface Layer {
  readonly packing: Packing;
  /** Those of a convolution. */
  readonly axes?: readonly Axis[];
  /** Of the inputs, the first of which is `x`. */
  readonly roles: readonly Role[];
  readonly type: TypeInfo;
  readonly activation: Epilogue;
}

type LayerCall = PlacedCall<Layer, Region>;

function shapeOfResult(shape: readonly number[], { packing: { groups, columns }, axes, type }: Layer): number[] {
  if (!axes) return shape.with(-1, columns);
  const places = axes.map(({ output }) => output);
  return type === TYPES.int32 ? [shape[0], groups * columns, ...places] : [shape[0], ...places, groups * columns];
}

function launch({ inputs, outputs: [y], params }: LayerCall, window: number): void {
  const { packing, roles, activation } = params;
  const { terms, groups, depth, columns, isBounded } = packing;
  const [x] = inputs;
  const address = (role: Role): number => inputs[roles.indexOf(role)]?.address ?? 0;
  const number = (role: Role, absent: number): number => {
    const region = inputs[roles.indexOf(role)];
    return region ? numberAt(region) : absent;
  };
  // biome-ignore format: the counts, the weights, the input, the result, the activation
  kernelsOf(quantized).applyIntegerLayer(
    terms, window, window ? x.layout.shape[0] : x.layout.size / depth / groups,
    groups, depth, columns, Number(isBounded), address("w"), address("offsets"), address("wScale"), address("biases"),
    x.type.code, x.address, number("xScale", 1), number("xZero", 0),
    y.type.code, y.address, number("yScale", 1), number("yZero", 0),
    activation.curve, activation.alpha, activation.beta,
  );
}

/** Some images of a packed region, or some places along the next axis within one `image`. */
function placesOf({ address, type, layout }: Region, start: number, count: number, image?: number): Region {
  const { shape, strides } = layout;
  const first = image === undefined ? start * strides[0] : image * strides[0] + start * strides[1];
  const kept = image === undefined ? shape.with(0, count) : shape.with(0, 1).with(1, count);
  return { address: address + first * type.bytes, type, layout: packedLayout(kept) };
}

/** By rows, by images, or if one image is too much by bands of its outputs. A stack of products stays whole. */
function split(call: LayerCall): LayerCall[] {
  const { inputs, outputs, params } = call;
  const { packing, axes } = params;
  const [[x], [y]] = [inputs, outputs];
  const work = y.layout.size * packing.depth;
  const part = (input: Region, output: Region, changed = params): LayerCall => ({
    ...call,
    inputs: inputs.with(0, input),
    outputs: [output],
    params: changed,
  });
  if (!axes) {
    if (packing.groups > 1) return [call];
    const ranges = rangesFor(work, x.layout.size / packing.depth, FEWEST_ROWS);
    return ranges.map((range) => part(rowsOf(x, ...range), rowsOf(y, ...range)));
  }
  const [images] = x.layout.shape;
  const [axis] = axes;
  const bands = rangesFor(work / images, axis.output, 4);
  // A band of an image is a packed array only if the channels are last.
  if (bands.length === 1 || y.type === TYPES.int32) {
    return rangesFor(work, images, 1).map((range) => part(placesOf(x, ...range), placesOf(y, ...range)));
  }
  return Array.from({ length: images }, (_, image) =>
    bands.map(([start, output]) => {
      // Padding that is less than none skips the start of the input.
      const band = { ...axis, output, before: axis.before - start * axis.stride };
      return part(placesOf(x, image, 1), placesOf(y, start, output, image), { ...params, axes: axes.with(0, band) });
    }),
  ).flat();
}

const layerOp: Op<Layer> = {
  name: "integerLayer",
  rule: ({ inputs: [x], params }) => packed(params.type, shapeOfResult(x.layout.shape, params)),
  kernel(call) {
    if (call.params.axes) withWindowRecord(call.params.axes, (window) => launch(call, window));
    else launch(call, 0);
  },
  split,
};

/**
 * For an `x` whose shape fits, with its channels last if there are `axes`, and panels as `w`. The scales and the zero
 * points of `x` and of the result are single. Images of bare sums come with their channels first, and others last.
 * Call it inside a scope.
 */
export function applyLayer(
  caller: string,
  packing: Packing,
  axes: readonly Axis[] | undefined,
  { x, xScale, xZero, w, wScale, offsets, biases, yScale, yZero }: Operands,
  activation: Epilogue = NO_EPILOGUE,
): NDArray {
  checkBytes(`${caller}: x`, x, xZero);
  const count = packing.groups * packing.columns;
  const scalar = (name: string, array: NDArray | undefined): NDArray | undefined =>
    array && checkSingle(`${caller}: ${name}`, array);
  const vector = (name: string, array: NDArray | undefined, type: TypeInfo): NDArray | undefined =>
    array && vectorOf(`${caller}: ${name}`, array, type, count);
  for (const floats of [xScale, wScale, yScale, biases]) if (floats) checkFloats(`${caller}: a scale or bias`, floats);
  const given = Object.entries({
    x: packedAs(x, x.type),
    xScale: scalar("x's scale", xScale),
    xZero: scalar("x's zero point", xZero),
    w,
    wScale: vector("the weights' scale", wScale, TYPES.float32),
    offsets: vector("the bias", offsets && checkType(`${caller}: the bias`, offsets, TYPES.int32), TYPES.int32),
    biases: vector("the bias", biases, TYPES.float32),
    yScale: scalar("the result's scale", yScale),
    yZero: scalar("the result's zero point", yZero),
  }).filter(([, array]) => array) as [Role, NDArray][];
  const unquantized = wScale ? TYPES.float32 : TYPES.int32;
  const type = yScale ? checkBytes(`${caller}: the result's zero point`, yZero ?? x).type : unquantized;
  const layer = { packing, axes, roles: given.map(([role]) => role), type, activation };
  const y = apply(
    caller,
    layerOp,
    given.map(([, array]) => array),
    layer,
  );
  return wScale && !yScale ? castTo(wScale.type, y) : y;
}
