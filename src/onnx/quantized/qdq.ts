// Most quantizers leave a model's operators as they are, with a DequantizeLinear before each input and a QuantizeLinear
// after the result. This pass makes such a group one operator on bytes.

import { Curve } from "../../../assembly/abi/nn.js";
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
import { activated, averaged, binaryRun, concatenationRun, unaryRun } from "./qlinear.js";
import {
  areSame,
  asQuantizer,
  byteNearest,
  dequantizerOf,
  inputsOf,
  isOfType,
  isScaledLikeSums,
  ofSingleBytes,
  type Quantizer,
} from "./quantizers.js";

type Run = Work["run"];

/** Their results hold elements of their first input and nothing else. So does MaxPool's, since scales keep the order. */
const MOVEMENT = new Set(
  "DepthToSpace Expand Flatten Gather MaxPool Reshape Slice SpaceToDepth Squeeze Tile Transpose Unsqueeze".split(" "),
);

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
