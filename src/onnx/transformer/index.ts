// The operators of transformers: attention, rotary embedding, their normalizations and weights in blocks.
import type { Family } from "../passes/draft.js";
import { attentionOperators } from "./attention.js";
import { blockOperators } from "./blocks.js";
import { fuseAttention } from "./fuse-attention.js";
import { groupQueryOperators } from "./group-query.js";
import { linearAttentionOperators } from "./linear-attention.js";
import { multiHeadOperators } from "./multi-head.js";
import { normalizationOperators } from "./normalizations.js";
import { quantizedOperators } from "./quantized.js";
import { rotaryOperators } from "./rotary.js";
import { tensorScatterOperators } from "./tensor-scatter.js";

export const family: Family = {
  operators: {
    ...attentionOperators(),
    ...blockOperators(),
    ...groupQueryOperators(),
    ...linearAttentionOperators(),
    ...multiHeadOperators(),
    ...normalizationOperators(),
    ...quantizedOperators(),
    ...rotaryOperators(),
    ...tensorScatterOperators(),
  },
  passes: [fuseAttention],
};
