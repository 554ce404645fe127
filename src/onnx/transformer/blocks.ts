// ONNX Runtime's operators on weights that are quantized in blocks: MatMulNBits and GatherBlockQuantized.
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, sameNumbers, showShape } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { castTo, checkFloats, checkType } from "../../nn/operands.js";
import { type BlockDense, blockDense, packBlockDense, zeroPointsFor } from "../../nn/transformer/block-dense.js";
import { partAlong } from "../../nn/transformer/heads.js";
import { arange } from "../../ops/create/index.js";
import { add, bitwiseAnd, floorDivide, leftShift, mod, multiply, subtract } from "../../ops/elementwise/index.js";
import { expandDims, take } from "../../ops/shape/index.js";
import { type Layer, layered, type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { refuseFlags, refuseInputs } from "./nodes.js";

/** The `accuracy_level` that lets the input be rounded to bytes. At any other it stays float32. */
const BYTE_ACCURACY = 4;
/** The kernels count the bytes of a panel in 32 bits. */
const MAX_DEPTH = 2 ** 24;

function bitsOf({ attributes }: NodeContext): number {
  const bits = attributes.integer("bits", 4);
  if ([2, 4, 8].includes(bits)) return bits;
  throw new NdError("unsupported", `weights of ${bits} bits are not supported, only 2, 4 and 8`);
}

// The graph keeps this closure. Made inside `pack`, it would keep the unpacked weights' handles.
function runProduct(layer: BlockDense): Work["run"] {
  return ([x, panels, , , , bias]) => blockDense(layer, x, panels, bias);
}

function matMulNBits(node: NodeContext): Work {
  const { attributes } = node;
  refuseInputs(node, 4, "g_idx");
  refuseFlags(attributes, "weight_prepacked");
  const form = {
    depth: attributes.count("K"),
    columns: attributes.count("N"),
    bits: bitsOf(node),
    blockSize: attributes.count("block_size"),
    roundsToBytes: attributes.integer("accuracy_level", 0) === BYTE_ACCURACY,
  };
  if (form.blockSize % 16 !== 0) throw new NdError("format", `block_size ${form.blockSize} is no multiple of 16`);
  if (Math.max(form.depth, form.blockSize) > MAX_DEPTH) {
    throw new NdError("limit", `K and block_size may be at most ${MAX_DEPTH}`);
  }
  return layered({
    weights: [1, 2, 3],
    pack([weights, scales, zeros]) {
      const layer = { ...form, type: scales.type, zeroPoints: zeroPointsFor(form.bits, zeros) };
      return { packed: [packBlockDense(layer, weights, scales, zeros)], run: runProduct(layer) };
    },
  });
}

/** Integers, of which each byte may hold several along the last axis, the first in its lowest bits. */
interface Packing {
  readonly bits: number;
  /** The elements along the last axis. */
  readonly length: number;
}

/** The integers of `bytes`, as floats. They are masked and scaled, since no instruction shifts each lane its own way. */
function unpack(bytes: NDArray, { bits, length }: Packing): NDArray {
  if (bits === 8) return bytes.astype("float32");
  const units = bits === 4 ? [1, 16] : [1, 4, 16, 64];
  const masks = array(
    units.map((unit) => unit * (2 ** bits - 1)),
    { dtype: "uint8" },
  );
  const factors = array(
    units.map((unit) => 1 / unit),
    { dtype: "float32" },
  );
  const fields = multiply(bitwiseAnd(expandDims(bytes, -1), masks), factors);
  const all = fields.reshape(bytes.shape.with(-1, bytes.shape[bytes.ndim - 1] * units.length));
  return partAlong(all, all.ndim - 1, 0, length);
}

/** Integers from `least` to 15 above it, less that, two to a byte. The last axis has an even length. */
function pairUp(integers: NDArray, least: number): NDArray {
  const raised = subtract(integers, least).astype("uint8");
  return add(raised.slice("...", "0::2"), leftShift(raised.slice("...", "1::2"), 4));
}

interface Table {
  readonly gatherAxis: number;
  readonly blockAxis: number;
  readonly blockSize: number;
  readonly data: Packing;
  readonly zeros: Packing;
  /** What is taken from the data besides any zero points. */
  readonly shift: number;
  /** The table's shape, in elements. */
  readonly shape: readonly number[];
}

function runGather(table: Table): Work["run"] {
  const { gatherAxis: axis, blockAxis, blockSize, shape } = table;
  return ([data, indices, scales, zeros]) =>
    scope(() => {
      const integers = unpack(take(data, indices, { axis }), table.data);
      const along = blockAxis > axis ? blockAxis + indices.ndim - 1 : blockAxis;
      // Whole blocks get an axis of their own, along which their scales broadcast.
      const areWhole = blockAxis !== axis && shape[blockAxis] % blockSize === 0;
      const rows = blockAxis === axis ? floorDivide(mod(indices, shape[axis]), blockSize) : indices;
      const spread = (blocks: NDArray): NDArray => {
        if (blockAxis === axis) return blocks;
        if (areWhole) return expandDims(blocks, along + 1);
        return take(blocks, floorDivide(arange(shape[blockAxis], { dtype: "int32" }), blockSize), { axis: along });
      };
      const blocked = areWhole
        ? integers.shape.toSpliced(along, 1, scales.shape[blockAxis], blockSize)
        : integers.shape;
      let centred = subtract(integers.reshape(blocked), table.shift);
      if (zeros) centred = subtract(centred, spread(unpack(take(zeros, rows, { axis }), table.zeros)));
      return castTo(scales.type, multiply(centred, spread(take(scales, rows, { axis })))).reshape(integers.shape);
    });
}

function checkBlocks(name: string, { shape }: NDArray, wanted: readonly number[]): void {
  if (sameNumbers(shape, wanted)) return;
  throw new NdError("shape", `${name} must have shape ${showShape(wanted)}, got ${showShape(shape)}`);
}

function gatherBlockQuantized(node: NodeContext): Work {
  const { attributes } = node;
  const narrow = node.narrowType(0);
  const declaredBits = bitsOf(node);
  // A narrow type arrives with an element in each byte.
  const bits = narrow ? 8 : declaredBits;
  const blockSize = attributes.count("block_size", undefined, 128);
  const axes = [attributes.integer("gather_axis", 0), attributes.integer("quantize_axis", 1)];
  const pack: Layer["pack"] = ([data, scales, zeros]) => {
    checkFloats("scales", scales);
    if (!narrow) checkType("data", data, TYPES.uint8);
    const [gatherAxis, blockAxis] = axes.map((axis) => checkAxis("an axis", axis, data.ndim));
    const last = data.ndim - 1;
    if (bits < 8 && gatherAxis === last) throw new NdError("shape", "gather_axis may not be the axis that is packed");
    const length = data.shape[last] * (8 / bits);
    const shape = data.shape.with(last, length);
    const blocks = shape.with(blockAxis, Math.ceil(shape[blockAxis] / blockSize));
    checkBlocks("scales", scales, blocks);
    const storedZeros = blocks.with(last, Math.ceil((blocks[last] * bits) / 8));
    if (zeros) checkBlocks("zero_points", checkType("zero_points", zeros, data.type), storedZeros);
    const isPaired = narrow !== undefined && gatherAxis !== last && length % 2 === 0;
    const run = runGather({
      ...{ gatherAxis, blockAxis, blockSize, shape },
      data: { bits: isPaired ? 4 : bits, length },
      zeros: { bits, length: blocks[last] },
      shift: isPaired ? -narrow.min : narrow || zeros ? 0 : 2 ** (bits - 1),
    });
    return { packed: [isPaired ? pairUp(data, narrow.min) : data, scales, zeros], run };
  };
  return layered({ weights: [0, 2, 3], pack });
}

export function blockOperators(): Operators {
  return {
    "com.microsoft.GatherBlockQuantized": operator(1, [3, 4], gatherBlockQuantized),
    "com.microsoft.MatMulNBits": operator(1, [3, 6], matMulNBits),
  };
}
