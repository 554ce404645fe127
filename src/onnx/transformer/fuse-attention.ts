// Recognizes the attention that exporters spell out: MatMul, perhaps a scale and masks, Softmax, and MatMul again.
import { ZeroedRows } from "../../../assembly/abi/transformer.js";
import { TYPES } from "../../dtype.js";
import type { Value } from "../../graph/node.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { attention } from "../../nn/transformer/attention.js";
import { splitHeads } from "../../nn/transformer/heads.js";
import { add } from "../../ops/elementwise/index.js";
import { expandDims } from "../../ops/shape/index.js";
import type { Inputs, Work } from "../ops/operator.js";
import { type Draft, type DraftNode, rewrite, traitsOf } from "../passes/draft.js";
import { typeNameOf } from "../tensor.js";

/** A node as it was. `places` are those of its inputs among the fused node's, followed by the steps' results. */
interface Step {
  readonly run: Work["run"];
  readonly places: readonly number[];
}

/** The fused node's inputs are the queries, the transposed keys, the values, the masks, and what only `steps` read. */
interface Fusion {
  readonly scale: number;
  readonly maskCount: number;
  readonly zeroedRows: ZeroedRows;
  readonly softmaxAxis: number;
  readonly steps: readonly Step[];
}

/** Shapes and dtypes are not known at load, and MatMul and Add take many that are no attention. */
function isAttention([q, keys, v, ...rest]: Inputs, { maskCount, softmaxAxis }: Fusion): boolean {
  const rank = q.ndim;
  const scores = q.shape.with(-1, keys.shape[rank - 1]);
  const isHeads = ({ type, shape, size }: NDArray): boolean =>
    type === TYPES.float32 &&
    size > 0 &&
    shape.length === rank &&
    shape.slice(0, -2).every((extent, axis) => extent === scores[axis]);
  const isMask = ({ type, shape }: NDArray): boolean =>
    type === TYPES.float32 && shape.every((extent, axis) => extent === 1 || extent === scores.at(axis - shape.length));
  return (
    (rank === 3 || rank === 4) &&
    (softmaxAxis === -1 || softmaxAxis === rank - 1) &&
    [q, keys, v].every(isHeads) &&
    keys.shape[rank - 2] === q.shape[rank - 1] &&
    v.shape[rank - 2] === scores[rank - 1] &&
    rest.slice(0, maskCount).every((mask) => mask.ndim <= rank && isMask(mask))
  );
}

function runFused(fusion: Fusion): Work["run"] {
  const { scale, maskCount, zeroedRows, steps } = fusion;
  const asWritten = (inputs: Inputs): NDArray => {
    const arrays = [...inputs];
    for (const { run, places } of steps) arrays.push([run(places.map((place) => arrays[place]))].flat()[0]);
    return arrays[arrays.length - 1];
  };
  return (inputs) =>
    scope(() => {
      if (inputs[0].ndim === 0 || !isAttention(inputs, fusion)) return asWritten(inputs);
      const [q, keys, v] = inputs.slice(0, 3).map((array) => (array.ndim === 3 ? expandDims(array, 0) : array));
      const masks = inputs.slice(3, 3 + maskCount);
      const biases = maskCount > 0 ? masks.reduce((total, mask) => add(total, mask)) : undefined;
      const y = splitHeads(
        "y",
        attention(q, keys.transpose(0, 1, 3, 2), v, { scale, biases, zeroedRows })[0],
        q.shape[1],
      );
      return inputs[0].ndim === 3 ? y.slice(0) : y;
    });
}

/** Walks from a product back through the nodes that only it needs. */
class Matcher {
  /** The last first. */
  readonly nodes: DraftNode[];
  readonly masks: Value[] = [];
  scale = 1;

  constructor(
    private readonly draft: Draft,
    product: DraftNode,
  ) {
    this.nodes = [product];
  }

  /** The node that makes `value`, if nothing else reads that. */
  makerOf(value: Value | undefined): DraftNode | undefined {
    const node = this.draft.producerOf(value);
    return node && this.draft.consumerOf(node) ? node : undefined;
  }

  /** Each of these gives the value before the nodes that it matches. */
  pastCasts(value: Value | undefined): Value | undefined {
    const node = this.makerOf(value);
    if (node?.type !== "Cast" || typeNameOf(node.attributes.integer("to")) !== "float32") return value;
    this.nodes.push(node);
    return this.pastCasts(node.inputs[0]);
  }

  pastScales(value: Value | undefined): Value | undefined {
    const node = this.makerOf(value);
    if (node?.type !== "Mul" && node?.type !== "Div") return value;
    const { constants } = this.draft;
    const [scaled, by] = node.type === "Mul" && constants.has(node.inputs[0]) ? node.inputs.toReversed() : node.inputs;
    const factor = constants.scalar(by);
    if (!factor || !Number.isFinite(factor)) return value;
    this.scale *= node.type === "Mul" ? factor : 1 / factor;
    this.nodes.push(node);
    return this.pastScales(scaled);
  }

  pastMasks(value: Value | undefined): Value | undefined {
    const node = this.makerOf(value);
    const side = node?.type === "Add" ? node.inputs.findIndex((input) => this.leadsToProduct(input)) : -1;
    if (!node || side < 0) return value;
    this.masks.push(node.inputs[1 - side] as Value);
    this.nodes.push(node);
    return this.pastMasks(node.inputs[side]);
  }

  /** PyTorch gives zeros to a token that sees no key, as `Where(IsNaN(p), 0, p)`. */
  pastGuard(value: Value | undefined): Value | undefined {
    const node = this.makerOf(value);
    if (node?.type !== "Where") return value;
    const [condition, zero, guarded] = node.inputs;
    const test = this.makerOf(condition);
    if (test?.type !== "IsNaN" || test.inputs[0] !== guarded || this.draft.constants.scalar(zero) !== 0) return value;
    this.nodes.push(node, test);
    return guarded;
  }

  private leadsToProduct(value: Value | undefined, depth = 3): boolean {
    const node = this.makerOf(value);
    if (node?.type === "MatMul") return true;
    const isOnTheWay = node !== undefined && depth > 0 && ["Add", "Mul", "Div"].includes(node.type);
    return isOnTheWay && node.inputs.some((input) => this.leadsToProduct(input, depth - 1));
  }
}

export function fuseAttention(draft: Draft, node: DraftNode): void {
  if (node.type !== "MatMul") return;
  const matcher = new Matcher(draft, node);
  const weights = matcher.pastCasts(node.inputs[0]);
  const unguarded = matcher.pastGuard(weights);
  const softmax = unguarded === weights ? matcher.makerOf(weights) : draft.producerOf(unguarded);
  // The default axis depends on the opset.
  if (softmax?.type !== "Softmax" || !softmax.attributes.has("axis")) return;
  matcher.nodes.push(softmax);
  const product = matcher.makerOf(matcher.pastScales(matcher.pastMasks(matcher.pastCasts(softmax.inputs[0]))));
  if (product?.type !== "MatMul") return;
  matcher.nodes.push(product);
  const operands = [...product.inputs.map((value) => matcher.pastScales(value)), node.inputs[1]];
  // Constant keys or values are a dense layer's weights, which are better packed.
  if (draft.constants.has(operands[1]) || draft.constants.has(operands[2])) return;

  const nodes = matcher.nodes.toReversed();
  const results = nodes.map(({ outputs }) => outputs[0]);
  const inputs = [...operands, ...matcher.masks];
  inputs.push(...nodes.flatMap((each) => each.inputs).filter((value) => ![...inputs, ...results].includes(value)));
  const values = [...inputs, ...results];
  const steps = nodes.map((each) => ({
    run: traitsOf(each).run as Work["run"],
    places: each.inputs.map((value) => values.indexOf(value)),
  }));
  const run = runFused({
    scale: matcher.scale,
    maskCount: matcher.masks.length,
    zeroedRows: unguarded === weights ? ZeroedRows.Never : ZeroedRows.Always,
    softmaxAxis: softmax.attributes.integer("axis"),
    steps,
  });
  rewrite(node, "MatMul+Softmax+MatMul", inputs, { run });
}
