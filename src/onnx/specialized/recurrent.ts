// Layers that carry a state along a sequence.

import { Cell } from "../../../assembly/abi/recurrent.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import { scope } from "../../ndarray/scope.js";
import { activations } from "../../nn/activation.js";
import { convolve } from "../../nn/convolution.js";
import { checkExactly, checkRank } from "../../nn/operands.js";
import { packQuantizedLstm } from "../../nn/quantized/lstm.js";
import { recur } from "../../nn/recurrent.js";
import {
  packRecurrent,
  type Recurrent,
  type RecurrentOptions,
  type RecurrentWeights,
} from "../../nn/recurrent-weights.js";
import { concatenate } from "../../ops/shape/index.js";
import { type Layer, layered, type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { recurrentOptionsOf } from "../ops/recurrent.js";

function packedWork(layer: Recurrent, packed: RecurrentWeights): ReturnType<Layer["pack"]> {
  return {
    packed,
    run: ([x, w, r, bias, lengths, h, c, peepholes]) => recur(layer, [w, r, bias, peepholes], x, lengths, h, c),
  };
}

function recurrence(cell: Cell, options: RecurrentOptions): Work {
  return layered({
    weights: [1, 2, 3, 7],
    pack: ([w, r, bias, peepholes]) => packedWork(...packRecurrent(cell, w, r, bias, peepholes, options)),
  });
}

function plain({ attributes }: NodeContext): Work {
  const options = recurrentOptionsOf(attributes);
  // The attribute's default names two, even for one direction, and some exporters write it out.
  const hasSpare = options.direction !== "bidirectional" && options.activations?.length === 2;
  return recurrence(Cell.Plain, hasSpare ? { ...options, activations: options.activations?.slice(0, 1) } : options);
}

function gru({ attributes }: NodeContext): Work {
  const linearBeforeReset = attributes.flag("linear_before_reset");
  return recurrence(Cell.Gru, { ...recurrentOptionsOf(attributes), linearBeforeReset });
}

function lstm({ attributes }: NodeContext): Work {
  return recurrence(Cell.Lstm, { ...recurrentOptionsOf(attributes), inputForget: attributes.flag("input_forget") });
}

/** It has LSTM's inputs, and then the scale and the zero point of each of its two matrices. */
function quantizedLstm(node: NodeContext): Work {
  const options = { ...recurrentOptionsOf(node.attributes), inputForget: node.attributes.flag("input_forget") };
  if (![8, 9, 10, 11].every(node.hasInput))
    throw new NdError("format", "each matrix must have a scale and a zero point");
  return layered({
    weights: [1, 2, 3, 7, 8, 9, 10, 11],
    pack([w, r, bias, peepholes, wScale, wZero, rScale, rZero]) {
      return packedWork(...packQuantizedLstm([w, wScale, wZero], [r, rScale, rZero], bias, peepholes, options));
    },
  });
}

/** A depthwise convolution over the state and then the input, whose last places are the next state. */
function causalConvolution({ attributes }: NodeContext): Work["run"] {
  const isGated = attributes.choice("activation", ["none", "silu", "swish"]) !== "none";
  const activation = isGated ? activations.swish(1) : undefined;
  return ([x, weights, bias, past]) =>
    scope(() => {
      const [batch, channels, length] = checkRank("the input", x, 3);
      const [filters, , taps] = checkRank("the weights", weights, 3);
      if (filters !== channels || taps === 0) {
        throw new NdError(
          "shape",
          `weights of shape ${showShape(weights.shape)} do not fit shape ${showShape(x.shape)}`,
        );
      }
      const shape = [batch, channels, taps - 1];
      const state = past ? checkExactly("past_state", past, x.type, shape) : zeros(shape, { dtype: x.dtype });
      const joined = concatenate([state, x], { axis: 2 });
      const y = x.size > 0 ? convolve(joined, weights, bias, { groups: channels, activation }) : x;
      return [y, joined.slice("...", `${length}:`)];
    });
}

export function recurrentOperators(): Operators {
  return {
    CausalConvWithState: operator(27, [2, 4], causalConvolution, 2),
    GRU: operator(7, [3, 6], gru, 2),
    LSTM: operator(7, [3, 8], lstm, 3),
    "com.microsoft.DynamicQuantizeLSTM": operator(1, [3, 12], quantizedLstm, 3),
    RNN: operator(7, [3, 6], plain, 2),
  };
}
