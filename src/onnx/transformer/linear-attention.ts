// LinearAttention, which ONNX took over from ONNX Runtime.
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { castTo, checkExactly, checkFloats, checkRank } from "../../nn/operands.js";
import { splitHeads } from "../../nn/transformer/heads.js";
import { linearAttention } from "../../nn/transformer/linear-attention.js";
import { exp } from "../../ops/elementwise/index.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { type NodeContext, type Operators, operator, type Work, widened } from "../ops/operator.js";
import { scaleOf } from "./nodes.js";

function linearAttentionNode(node: NodeContext): Work["run"] {
  const { attributes } = node;
  attributes.ignore("chunk_size");
  const heads = attributes.count("q_num_heads");
  const keyHeads = attributes.count("kv_num_heads");
  if (heads % keyHeads !== 0) throw new NdError("unsupported", "q_num_heads must be a multiple of kv_num_heads");
  const scale = scaleOf(attributes);
  const rule = attributes.choice("update_rule", ["gated_delta", "gated", "delta", "linear"]);
  if (node.hasInput(4) !== rule.includes("gated") || node.hasInput(5) !== rule.includes("delta")) {
    throw new NdError("format", `decay is for the gated rules and beta for the delta rules, and the rule is ${rule}`);
  }
  return ([q, k, v, past, decay, beta]) =>
    scope(() => {
      const type = checkFloats("query", q);
      const [batch, , tokens, size] = splitHeads("query", q, heads).shape;
      const valueSize = splitHeads("value", v, keyHeads).shape[3];
      if (size * valueSize === 0) throw new NdError("shape", "query and value must have elements for each head");
      const checked = (name: string, array: NDArray, ...widths: number[]): NDArray => {
        const shape = checkRank(name, array, 3);
        checkFloats(name, array);
        if (shape[0] === batch && shape[1] === tokens && widths.includes(shape[2])) return array;
        const wanted = `[${batch}, ${tokens}, ${widths.join(" or ")}]`;
        throw new NdError("shape", `${name} must have shape ${wanted}, got ${showShape(shape)}`);
      };
      const shape = [batch, keyHeads, size, valueSize];
      const sequences = {
        state: past
          ? checkExactly("past_state", past, checkFloats("past_state", past), shape)
          : zeros(shape, { dtype: q.dtype }),
        q,
        k: checked("key", k, keyHeads * size),
        v: checked("value", v, keyHeads * valueSize),
        decays: decay && exp(widened(checked("decay", decay, keyHeads, keyHeads * size))),
        rates: beta && broadcastTo(checked("beta", beta, keyHeads, 1), [batch, tokens, keyHeads]),
      };
      const [y, state] = linearAttention(sequences, scale ?? 1 / Math.sqrt(size));
      return [castTo(type, y), castTo(sequences.state.type, state)];
    });
}

export function linearAttentionOperators(): Operators {
  return {
    LinearAttention: operator(27, [3, 6], linearAttentionNode, 2),
    "com.microsoft.LinearAttention": operator(1, [3, 6], linearAttentionNode, 2),
  };
}
