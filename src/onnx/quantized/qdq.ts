// Most quantizers leave a model's operators as they are, with a DequantizeLinear before each input and a QuantizeLinear
// after the result. This pass makes such a group one operator on bytes.
import { Curve } from "../../../assembly/abi/nn.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import type { Definition } from "../../graph/definition.js";
import type { Value } from "../../graph/node.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { Activation } from "../../nn/activation.js";
import { isByteType } from "../../nn/quantize.js";
import { keepingChannelsLast } from "../../nn/quantized/channels-last.js";
import { mapQuantized } from "../../nn/quantized/elementwise.js";
import type { Role } from "../../nn/quantized/layer.js";
import { globalAveragePoolBytes } from "../../nn/quantized/pool.js";
import { clip } from "../../ops/elementwise/index.js";
import { gemmOf } from "../ops/layers.js";
import type { Work } from "../ops/operator.js";
import { type Draft, type DraftNode, rewrite, traitsOf } from "../passes/draft.js";
import { constantOf } from "../passes/pack.js";
import { convolutionMethod, gemmMethod, integerWork, type Method, PRODUCT } from "./layers.js";
import { scalingOptionsOf } from "./linear.js";
import { activated, averaged, binaryRun, concatenationRun, unaryRun } from "./qlinear.js";

type Run = Work["run"];

/** A QuantizeLinear or a DequantizeLinear between float32 and integers, with constant scales and zero points. */
interface Quantizer {
  readonly node: DraftNode;
  /** Of the integers. */
  readonly type: TypeInfo;
  /** All are above zero. */
  readonly scales: Float32Array;
  readonly zeroPoints: readonly number[];
  /** Along which they change, if there are several. */
  readonly axis: number;
}

/** Their results hold elements of their first input and nothing else. So does MaxPool's, since scales keep the order. */
const MOVEMENT = new Set(
  "DepthToSpace Expand Flatten Gather MaxPool Reshape Slice SpaceToDepth Squeeze Tile Transpose Unsqueeze".split(" "),
);

/** The dtypes of the results of QuantizeLinear, for a DequantizeLinear that has no zero point to tell by. */
const typesOfBytes = new WeakMap<Value, TypeInfo>();

function isOfType(node: DraftNode | undefined, type: string): node is DraftNode {
  return node?.type === type || node?.type === `com.microsoft.${type}`;
}

function quantizerOf(draft: Draft, node: DraftNode, typeWithout: () => TypeInfo | undefined): Quantizer | undefined {
  const [scale, zeroPoint] = [1, 2].map((place) => draft.constants.read(node.inputs[place]));
  const { axis = 1, blockSize } = scalingOptionsOf(node.attributes);
  if (scale?.type !== TYPES.float32 || scale.ndim > 1 || blockSize || traitsOf(node).narrowType) return undefined;
  if (node.inputs[2] && zeroPoint?.size !== scale.size) return undefined;
  const type = zeroPoint?.type ?? typeWithout();
  const scales = scale.toTypedArray() as Float32Array;
  if (!type || !scales.every((each) => each > 0 && each < Infinity)) return undefined;
  return {
    node,
    type,
    scales,
    zeroPoints: Array.from<number | bigint, number>(zeroPoint?.toTypedArray() ?? [0], Number),
    axis,
  };
}

/** What gives `value`, if that is a DequantizeLinear. */
function dequantizerOf(draft: Draft, value: Value | undefined): Quantizer | undefined {
  const node = draft.producerOf(value);
  if (!isOfType(node, "DequantizeLinear") || (scalingOptionsOf(node.attributes).dtype ?? "float32") !== "float32") {
    return undefined;
  }
  const integers = node.inputs[0] as Value;
  return quantizerOf(draft, node, () => typesOfBytes.get(integers) ?? draft.constants.read(integers)?.type);
}

function ofSingleBytes(quantizer: Quantizer | undefined): Quantizer | undefined {
  return quantizer && isByteType(quantizer.type) && quantizer.scales.length === 1 ? quantizer : undefined;
}

/** `node`, if it is a QuantizeLinear to bytes with one scale. */
function asQuantizer(draft: Draft, node: DraftNode | undefined): Quantizer | undefined {
  if (!isOfType(node, "QuantizeLinear") || node.attributes.integer("precision", 0) > 1) return undefined;
  const { dtype } = scalingOptionsOf(node.attributes);
  const quantizer = ofSingleBytes(quantizerOf(draft, node, () => TYPES[dtype ?? "uint8"]));
  if (!quantizer || (dtype && dtype !== quantizer.type.name)) return undefined;
  typesOfBytes.set(node.outputs[0] as Value, quantizer.type);
  return quantizer;
}

function areSame(one: Quantizer, other: Quantizer): boolean {
  return one.type === other.type && one.scales[0] === other.scales[0] && one.zeroPoints[0] === other.zeroPoints[0];
}

/** The integers, the scale and the zero point that a DequantizeLinear reads. */
function inputsOf({ node: { inputs } }: Quantizer): (Value | undefined)[] {
  return [inputs[0], inputs[1], inputs[2]];
}

function clippedRun(run: Run, least: number, most: number): Run {
  return (inputs) => scope(() => keepingChannelsLast([run(inputs) as NDArray], ([y]) => clip(y, least, most)));
}

function dequantizedRun(run: Run, dequantize: Run, count: number): Run {
  return (inputs) => scope(() => dequantize([run(inputs.slice(0, count)) as NDArray, ...inputs.slice(count)]));
}

const FIRST_INPUT: Work = { run: ([x]) => x };

/** A node, with the QuantizeLinear that alone reads its result, perhaps through a ReLU or another clip. */
class Group {
  private readonly result: Quantizer | undefined;
  private readonly clip: DraftNode | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly node: DraftNode,
    private readonly owner: Definition,
  ) {
    const next = draft.consumerOf(node);
    const isClip = next && traitsOf(next).activation?.curve === Curve.Clip;
    this.result = asQuantizer(draft, isClip ? draft.consumerOf(next) : next);
    this.clip = isClip && this.result ? next : undefined;
  }

  /** `wAxis` is that of the weights' columns or filters. */
  fuseLayer(method: Method, wAxis: number, takesBias = true): void {
    const { draft, node, result } = this;
    const [x, w] = [ofSingleBytes(this.input(0)), this.input(1)];
    const bias = node.inputs[2];
    if (!x || !w || !isByteType(w.type) || (bias && !takesBias) || !this.scalesColumns(w, wAxis)) return;
    const offsets = dequantizerOf(draft, bias);
    const isInSums = offsets && isScaledLikeSums(offsets, x, w);
    const roles: Role[] = ["x", "xScale", "xZero", "w", "wScale", "wZero", isInSums ? "offsets" : "biases"];
    const inputs = [...inputsOf(x), ...inputsOf(w), isInSums ? offsets.node.inputs[0] : bias];
    if (!result || (bias && !isInSums)) {
      rewrite(node, `DequantizeLinear+${node.type}`, inputs, integerWork({ method, roles }));
      return;
    }
    const activation = this.clip && traitsOf(this.clip).activation;
    const work = integerWork({ method, roles: [...roles, "yScale", "yZero"], activation });
    rewrite(result.node, this.name, [...inputs, ...this.scalingOf(result)], work);
  }

  /** `run` takes each of the first `count` inputs as three, and then the result's scale and zero point, of one dtype. */
  fuseAlike(count: number, run: Run): void {
    const parts = this.node.inputs.slice(0, count).map((_, place) => ofSingleBytes(this.input(place)));
    const { result } = this;
    if (!result || !parts.every((part): part is Quantizer => part?.type === result.type)) return;
    this.replace(result, [...parts.flatMap(inputsOf), ...this.scalingOf(result)], run);
  }

  fuseActivation(activation: Activation): void {
    const [x, { result }] = [ofSingleBytes(this.input(0)), this];
    if (x && result) this.replace(result, [...inputsOf(x), ...this.scalingOf(result)], unaryRun(activated(activation)));
  }

  fuseConcatenation(): void {
    const parts = this.node.inputs.map((_, place) => ofSingleBytes(this.input(place)));
    const { result } = this;
    if (!result || !parts.every((part) => part !== undefined)) return;
    const run = concatenationRun(
      this.node.attributes.integer("axis"),
      parts.map((part) => areSame(part, result)),
    );
    this.replace(result, [...this.scalingOf(result), ...parts.flatMap(inputsOf)], run);
  }

  /** The node moves the bytes themselves. */
  fuseMovement(): void {
    const { node, result } = this;
    const x = ofSingleBytes(this.input(0));
    if (!x || node.outputs.length > 1) return;
    const [bytes, ...scaling] = inputsOf(x);
    const inputs = node.inputs.with(0, bytes);
    if (result && !this.clip) {
      node.inputs = inputs;
      this.requantize(node.outputs[0], x, result);
    } else if (node.type === "Gather") {
      // A table of embeddings stays in bytes.
      const run = dequantizedRun((node.work as Work).run, (x.node.work as Work).run, inputs.length);
      rewrite(node, "Gather+DequantizeLinear", [...inputs, ...scaling], { run });
    }
  }

  /** For a node that is a DequantizeLinear itself. */
  fuseRequantization(): void {
    const x = ofSingleBytes(dequantizerOf(this.draft, this.node.outputs[0]));
    if (x && this.result && !this.clip) this.requantize(this.node.inputs[0], x, this.result);
  }

  private get name(): string {
    return ["DequantizeLinear", this.node.type, this.clip?.type, "QuantizeLinear"].filter(Boolean).join("+");
  }

  private input(place: number): Quantizer | undefined {
    return dequantizerOf(this.draft, this.node.inputs[place]);
  }

  /** Whether the weights have one scale, or one for each place along `wAxis`. */
  private scalesColumns({ node, scales, axis }: Quantizer, wAxis: number): boolean {
    if (scales.length === 1) return true;
    const shape = this.draft.constants.read(node.inputs[0])?.shape ?? [];
    const isAlong = (axis - wAxis) % shape.length === 0;
    return isAlong && shape.length > 1 && shape.at(axis) === scales.length;
  }

  /** A zero point is always given, since it says what the result's dtype is. */
  private scalingOf({ node: { inputs }, type }: Quantizer): (Value | undefined)[] {
    return [inputs[1], inputs[2] ?? constantOf(zeros([], { dtype: type.name }), this.owner)];
  }

  private requantize(bytes: Value | undefined, from: Quantizer, to: Quantizer): void {
    const inputs = [bytes, ...inputsOf(from).slice(1), ...this.scalingOf(to)];
    rewrite(
      to.node,
      "DequantizeLinear+QuantizeLinear",
      inputs,
      areSame(from, to) ? FIRST_INPUT : { run: unaryRun(mapQuantized) },
    );
  }

  private replace(result: Quantizer, inputs: DraftNode["inputs"], run: Run): void {
    const { alpha = -Infinity, beta = Infinity } = (this.clip && traitsOf(this.clip).activation) ?? {};
    const [least, most] = [alpha, beta].map((bound) => byteNearest(bound, result));
    const isOpen = most - least === 255;
    rewrite(result.node, this.name, inputs, { run: isOpen ? run : clippedRun(run, least, most) });
  }
}

function byteNearest(value: number, { type, scales, zeroPoints }: Quantizer): number {
  const steps = Math.fround(value / scales[0]);
  const nearest = Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  const least = type === TYPES.int8 ? -128 : 0;
  return Math.min(Math.max(nearest + zeroPoints[0], least), least + 255);
}

/** Whether a bias is in the units of a layer's int32 sums, as quantizers make it. */
function isScaledLikeSums(bias: Quantizer, x: Quantizer, w: Quantizer): boolean {
  if (bias.type !== TYPES.int32 || bias.zeroPoints.some(Boolean)) return false;
  const count = Math.max(bias.scales.length, w.scales.length);
  const ratioAt = (at: number): number => bias.scales[at % bias.scales.length] / w.scales[at % w.scales.length];
  return Array.from({ length: count }, (_, at) => ratioAt(at) / x.scales[0]).every(
    (ratio) => Math.abs(ratio - 1) < 1e-6,
  );
}

function isNearestResize({ type, attributes }: DraftNode): boolean {
  if (type !== "Resize" || attributes.string("mode", "nearest") !== "nearest") return false;
  return attributes.string("coordinate_transformation_mode", "") !== "tf_crop_and_resize";
}

export function fuseQuantizers(draft: Draft, node: DraftNode, owner: Definition): void {
  const { type, attributes } = node;
  if (isOfType(node, "QuantizeLinear")) asQuantizer(draft, node);
  if (![node, draft.producerOf(node.inputs[0])].some((each) => isOfType(each, "DequantizeLinear"))) return;
  const group = new Group(draft, node, owner);
  const { activation } = traitsOf(node);
  if (type === "Conv") group.fuseLayer(convolutionMethod(attributes), 0);
  else if (type === "MatMul") group.fuseLayer(PRODUCT, -1);
  else if (type === "Gemm") {
    const { alpha, beta, transA, transB } = gemmOf(attributes);
    group.fuseLayer(gemmMethod(transA, transB, alpha), transB ? 0 : 1, alpha === 1 && beta === 1);
  } else if (type === "Add" || type === "Mul") group.fuseAlike(2, binaryRun(type === "Add" ? "add" : "multiply"));
  else if (type === "AveragePool") group.fuseAlike(1, unaryRun(averaged(attributes)));
  else if (type === "GlobalAveragePool") group.fuseAlike(1, unaryRun(globalAveragePoolBytes));
  else if (type === "Concat") group.fuseConcatenation();
  else if (activation) group.fuseActivation(activation);
  else if (MOVEMENT.has(type) || isNearestResize(node)) group.fuseMovement();
  else if (isOfType(node, "DequantizeLinear")) group.fuseRequantization();
}
