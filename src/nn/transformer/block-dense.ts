// A dense layer whose weights are quantized in blocks, and stay so. They are packed beforehand for its kernel.
import { PANEL_COLUMNS, ZeroPoints } from "../../../assembly/abi/transformer.js";
import { transformer } from "../../../build/modules/transformer.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { rangeAlong } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { rangesFor, rowsOf } from "../../ndarray/split.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { type Dense, shapeOfRows } from "../dense.js";
import { castTo, checkFloats, checkType, compact, packedAs, vectorOf } from "../operands.js";

/** `weight = scale (integer - zero point)`, with a scale and a zero point for each block along a column. */
export interface BlockDense extends Dense {
  /** 2, 4 or 8. */
  readonly bits: number;
  /** A multiple of 16. */
  readonly blockSize: number;
  readonly zeroPoints: ZeroPoints;
  /** Whether the rows that it is applied to may be rounded to bytes, which is several times faster. */
  readonly roundsToBytes: boolean;
}

const CALLER = "blockDense";
/** A long call is cut into bands of at least this many rows, and those into columns. */
const BAND_ROWS = 256;

/** How the packed weights will hold zero points that are given so, or are left out. */
export function zeroPointsFor(bits: number, zeros: NDArray | undefined): ZeroPoints {
  if (zeros?.type.kind === "float") return ZeroPoints.Floats;
  return zeros === undefined && bits === 4 ? ZeroPoints.Middle : ZeroPoints.Bytes;
}

/** The result has a row of bytes for each panel. */
const packOp: Op<BlockDense> = {
  name: "packBlocks",
  rule({ params: { depth, columns, blockSize, bits, zeroPoints } }) {
    const panelBytes = kernelsOf(transformer).bytesOfPanel(depth, blockSize, bits, zeroPoints) >>> 0;
    return packed(TYPES.uint8, [Math.ceil(columns / PANEL_COLUMNS), panelBytes]);
  },
  kernel({ inputs: [weights, scales, zeros], outputs: [panels], params }) {
    // biome-ignore format: the layer, the arrays
    kernelsOf(transformer).packBlocks(
      params.depth, params.columns, params.blockSize, params.bits, params.zeroPoints,
      panels.address, weights.address, scales.address, zeros?.address ?? 0,
    );
  },
};

/** The inputs are `x`, the panels and perhaps a bias. */
const productOp: Op<BlockDense> = {
  name: CALLER,
  rule: ({ caller, inputs: [x], params }) => packed(TYPES.float32, shapeOfRows(caller, x, params)),
  kernel({ inputs: [x, panels, bias], outputs: [y], params }) {
    const { depth, columns, blockSize, bits, zeroPoints, roundsToBytes } = params;
    // biome-ignore format: the extents, the layer, the arrays
    kernelsOf(transformer).multiplyBlocks(
      x.layout.size / depth, y.layout.shape.at(-1) as number, depth,
      blockSize, bits, zeroPoints, roundsToBytes,
      y.address, columns * y.type.bytes, x.address, panels.address, bias?.address ?? 0,
    );
  },
  split(call) {
    const [x, panels, bias] = call.inputs;
    const { depth, columns } = call.params;
    const rows = x.layout.size / depth;
    return rangesFor(rows * depth * columns, rows, BAND_ROWS).flatMap(([top, height]) =>
      rangesFor(height * depth * columns, panels.layout.shape[0], 1).map(([first, count]) => {
        const left = first * PANEL_COLUMNS;
        const width = Math.min(count * PANEL_COLUMNS, columns - left);
        const inputs = [rowsOf(x, top, height), rangeAlong(panels, 0, first, count)];
        if (bias) inputs.push(rangeAlong(bias, 0, left, width));
        return { ...call, inputs, outputs: [rangeAlong(rowsOf(call.outputs[0], top, height), 1, left, width)] };
      }),
    );
  },
};

function checkSize(what: string, array: NDArray, columns: number, each: number): NDArray {
  if (array.size === columns * each) return array;
  const shape = showShape(array.shape);
  throw new NdError("shape", `${what} must have ${each} elements for each of ${columns} columns, got shape ${shape}`);
}

/**
 * The panels, as bytes. Each array has a row for each column. `weights` are whole blocks, packed in bytes with the lowest
 * bits first. `zeros` are floats, or are packed likewise in rows of whole bytes; by default they are the range's middle.
 */
export function packBlockDense(layer: BlockDense, weights: NDArray, scales: NDArray, zeros?: NDArray): NDArray {
  const { depth, columns, blockSize, bits, zeroPoints } = layer;
  const blocks = Math.ceil(depth / blockSize);
  const bytesOf = (what: string, array: NDArray, each: number): NDArray =>
    packedAs(checkSize(what, checkType(what, array, TYPES.uint8), columns, Math.ceil((each * bits) / 8)), TYPES.uint8);
  const floatsOf = (what: string, array: NDArray): NDArray =>
    packedAs(checkSize(what, array, columns, blocks), TYPES.float32);
  checkFloats("the scales", scales);
  return scope(() => {
    const inputs = compact(
      bytesOf("the weights", weights, blocks * blockSize),
      floatsOf("the scales", scales),
      zeros && (zeroPoints === ZeroPoints.Floats ? floatsOf : bytesOf)("the zero points", zeros, blocks),
    );
    return apply(CALLER, packOp, inputs, layer);
  });
}

/** `x weights + bias`, where `x` is `[..., depth]`. The arithmetic is float32. */
export function blockDense(layer: BlockDense, x: NDArray, panels: NDArray, bias?: NDArray): NDArray {
  checkType("the input", x, layer.type);
  return scope(() => {
    const biases = bias && vectorOf("the bias", bias, TYPES.float32, layer.columns);
    return castTo(layer.type, apply(CALLER, productOp, compact(packedAs(x, TYPES.float32), panels, biases), layer));
  });
}
