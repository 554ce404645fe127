// Recognizes layers that exporters spell out in small operators.
import { Curve } from "../../../assembly/abi/nn.js";
import type { Value } from "../../graph/node.js";
import { sameNumbers } from "../../layout/layout.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activations } from "../../nn/activation.js";
import { normalizeLayer } from "../../nn/normalization.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { activationWork } from "../ops/activations.js";
import { type Draft, type DraftNode, rewrite, traitsOf } from "./draft.js";

/**
 * A name, which stands for the same value wherever it appears; a float32 constant; or a node and its inputs. The node
 * is given by its type, or by a test, which is then in charge of any further inputs.
 */
type Pattern = string | number | readonly [string | ((node: DraftNode, draft: Draft) => boolean), ...Pattern[]];

type Bindings = Readonly<Record<string, Value | undefined>>;

/** Exporters round constants such as √2 in more than one way. */
function isNear(found: number | undefined, wanted: number): boolean {
  return found !== undefined && Math.abs(found - wanted) <= 2e-7 * Math.abs(wanted);
}

function matchAll(
  draft: Draft,
  patterns: readonly Pattern[],
  values: DraftNode["inputs"],
  bound: Bindings,
): Bindings[] {
  return patterns.reduce<Bindings[]>(
    (ways, pattern, index) => ways.flatMap((way) => match(draft, pattern, values[index], way)),
    [bound],
  );
}

/** Every way in which `value` fits. */
function match(draft: Draft, pattern: Pattern, value: Value | undefined, bound: Bindings): Bindings[] {
  if (typeof pattern === "number") return isNear(draft.constants.scalar(value), pattern) ? [bound] : [];
  if (typeof pattern === "string") return (bound[pattern] ?? value) === value ? [{ ...bound, [pattern]: value }] : [];
  const node = draft.producerOf(value);
  const kind = pattern[0];
  if (!node || !(typeof kind === "string" ? node.type === kind : kind(node, draft))) return [];
  const orders = kind === "Add" || kind === "Mul" ? [node.inputs, node.inputs.toReversed()] : [node.inputs];
  return orders.flatMap((inputs) => matchAll(draft, pattern.slice(1) as Pattern[], inputs, bound));
}

/** The three ways to bracket `0.5 * x * gate`. */
function halfOfGated(gate: Pattern): Pattern[] {
  return [
    ["Mul", ["Mul", "x", gate], 0.5],
    ["Mul", ["Mul", "x", 0.5], gate],
    ["Mul", ["Mul", gate, 0.5], "x"],
  ];
}

function isHardGate(node: DraftNode): boolean {
  const { activation } = traitsOf(node);
  return activation?.curve === Curve.HardSigmoid && isNear(activation.alpha, 1 / 6) && activation.beta === 0.5;
}

function isRelu6(node: DraftNode): boolean {
  const { activation } = traitsOf(node);
  return activation?.curve === Curve.Clip && activation.alpha === 0 && activation.beta === 6;
}

function activationPatterns(): [type: string, activation: Activation, forms: Pattern[]][] {
  const scaled: Pattern[] = [
    ["Div", "x", Math.SQRT2],
    ["Mul", "x", Math.SQRT1_2],
  ];
  const cubic: Pattern = ["Mul", ["Add", "x", ["Mul", ["Pow", "x", 3], 0.044715]], Math.sqrt(2 / Math.PI)];
  return [
    ["Gelu", activations.gelu(), scaled.flatMap((x) => halfOfGated(["Add", ["Erf", x], 1]))],
    ["Gelu", activations.geluTanh(), halfOfGated(["Add", ["Tanh", cubic], 1])],
    ["Swish", activations.swish(1), [["Mul", "x", ["Sigmoid", "x"]]]],
    // CLIP's quick GELU.
    ["Swish", activations.swish(1.702), [["Mul", "x", ["Sigmoid", ["Mul", "x", 1.702]]]]],
    [
      "HardSwish",
      activations.hardSwish(),
      [
        ["Mul", "x", [isHardGate, "x"]],
        ["Div", ["Mul", "x", [isRelu6, ["Add", "x", 3]]], 6],
      ],
    ],
  ];
}

function isMeanOfLastAxis({ type, attributes, inputs }: DraftNode, { constants }: Draft): boolean {
  if (type !== "ReduceMean" || !attributes.flag("keepdims", true)) return false;
  const axes = attributes.integers("axes") ?? scope(() => constants.read(inputs[1])?.toArray());
  return Array.isArray(axes) && sameNumbers(axes.map(Number), [-1]);
}

function layerNormalizationPatterns(): Pattern[] {
  const centred: Pattern = ["Sub", "x", [isMeanOfLastAxis, "x"]];
  const squares: Pattern[] = [
    ["Pow", centred, 2],
    ["Mul", centred, centred],
  ];
  return squares.map((square) => {
    const deviation: Pattern = ["Sqrt", ["Add", [isMeanOfLastAxis, square], "epsilon"]];
    return ["Add", ["Mul", ["Div", centred, deviation], "scale"], "bias"];
  });
}

function fuseLayerNormalization(draft: Draft, node: DraftNode, { x, scale, bias, epsilon: small }: Bindings): void {
  const { constants } = draft;
  const epsilon = constants.scalar(small);
  const [scaleShape, biasShape] = scope(() => [scale, bias].map((vector) => constants.read(vector)?.shape));
  if (epsilon === undefined || epsilon < 0 || scaleShape?.length !== 1 || !sameNumbers(scaleShape, biasShape ?? []))
    return;
  const options = { axis: -1, epsilon };
  rewrite(node, "LayerNormalization", [x, scale, bias], {
    run: ([rows, factors, shifts]) =>
      scope(() => {
        // Spelt out, rows of one element broadcast to the scale.
        const wide = rows.shape.at(-1) === 1 ? broadcastTo(rows, rows.shape.with(-1, factors.size)) : rows;
        return normalizeLayer(wide, factors, shifts, options)[0];
      }),
  });
}

/** Replaces spelt-out GELU, swish, hard swish and layer normalization by one node each. */
export function fusePatterns(draft: Draft, node: DraftNode): void {
  const firstMatch = (forms: readonly Pattern[]): Bindings | undefined =>
    forms.flatMap((form) => match(draft, form, node.outputs[0], {}))[0];
  if (node.type === "Add") {
    const found = firstMatch(layerNormalizationPatterns());
    if (found) fuseLayerNormalization(draft, node, found);
  } else if (node.type === "Mul" || node.type === "Div") {
    for (const [type, activation, forms] of activationPatterns()) {
      const found = firstMatch(forms);
      if (found) rewrite(node, type, [found.x], activationWork(activation));
    }
  }
}
