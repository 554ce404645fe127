// The parsers of what a programmer types: expressions, the subscripts of einsum, and slices.
import { eagerFunctions } from "../../../src/graph/eager.js";
import * as nd from "../../../src/index.js";
import { mutateText } from "../mutate.js";

/** Each `$` is a value that is put in. */
const EXPRESSIONS = [
  "($ - mean($, axis=0)) @ $.T",
  "$[1:, ::-1, None] ** 2 // 3 % 2.5",
  "$[$ > 2] + 1_000.5e-3j",
  "$[arange(3), [0, -1, 1]] * pi",
  "0 < $ <= 1, ~($ == nan) & True",
  "np.linalg.norm($.reshape(3, -1), keepdims=True)",
  "svd($).s[..., 0] / $.shape[0]",
  "pad($, (1, 2), mode='reflect').astype(int8) << 2",
  "where($ != 0, -$, 2 ** -3).max(axis=1)",
  'einsum("ij,jk", $, $)',
  "full([2, 3], 7 // -2 ^ 1 | 4 >> 1, dtype=uint8)",
  "sort($)",
  "take($, [1, 0])",
  "add($,\n\t$.real)",
];
const TOKEN = /\w+(?:\.\d+)?|\.\.\.|\*\*|\/\/|[<>=!]=|<<|>>|\S/g;
const SYMBOLS = "$ $ + - * / // % ** @ & | ^ ~ << >> < == ( ) [ ] , : = . ... None True inf 0 1 -1 2.0 1j 99 () []";

const VALUES = [
  ...Array(6).fill(() => nd.array([4, 1, 0, 1, 3, 1, 0, 1, 2], { shape: [3, 3] })),
  () => nd.array([2, 0, 1], { dtype: "int32" }),
  () => nd.array([true, false, true]),
  () => nd.zeros([0, 3], { dtype: "complex64" }),
  ...[2, 2n, "float32", [1, 2, 3], null, undefined, {}, Math.abs].map((value) => () => value),
];

/** Whole tokens are changed as often as characters, since most of those changes are past the tokenizer at once. */
function mutateTokens(dice, text, words) {
  const tokens = text.match(TOKEN);
  do {
    const other = dice.pick(dice.pick(EXPRESSIONS).match(TOKEN));
    tokens.splice(dice.below(tokens.length), dice.below(2), dice.pick([dice.pick(words), other, ""]));
  } while (dice.oneIn(3));
  return tokens.join(" ");
}

export function expr() {
  const names = Array.from(eagerFunctions(), ([name]) => name);
  const words = SYMBOLS.split(" ");
  const make = (dice) => {
    const text = dice.pick(EXPRESSIONS);
    return dice.oneIn(2) ? mutateTokens(dice, text, words) : mutateText(dice, text, names);
  };
  const run = (text, dice) => {
    const raw = text.split("$");
    nd.scope(() => void nd.expr(Object.assign(raw, { raw }), ...raw.slice(1).map(() => dice.pick(VALUES)())));
  };
  return {
    make,
    run,
    refusals: "argument dtype index limit out_of_memory shape singular unsupported diverged".split(" "),
  };
}

const SUBSCRIPTS = ["ij,jk->ik", "ii", "...i,i...->...", "a,a,a->", "bij, bjk", "ij...->...ji", ",i", "iA,Aj,ji->A"];
const MARKS = [..."ijkaA, .->", "...", "->"];

/** Each operand mostly has the rank that its term asks for. With ones, every element counts the terms of its sum. */
export function einsum() {
  const make = (dice) => {
    const text = dice.pick(SUBSCRIPTS);
    if (dice.oneIn(2)) return mutateText(dice, text, MARKS);
    return [...text].toSpliced(dice.below(text.length + 1), dice.below(2), dice.pick(MARKS)).join("");
  };
  const run = (text, dice) =>
    nd.scope(() => {
      const terms = text.split("->")[0].split(",");
      const ranks = terms.map((term) => term.replace(/[^a-z]/gi, "").length + (dice.oneIn(8) ? 1 : 0));
      const result = nd.einsum(text, ...ranks.map((rank) => nd.ones(Array(Math.min(rank, 8)).fill(2))));
      const values = new Set(result.toTypedArray());
      if (values.size !== 1 || !Number.isInteger(Math.log2([...values][0]))) throw new Error(`it gave ${result}`);
    });
  return { make, run, refusals: ["argument", "shape", "limit"] };
}

export function slices() {
  const digits = nd.arange(10);
  const make = (dice) => mutateText(dice, dice.pick(["1:7:2", "::-1", "-3:", ":", "...", " 9 : 2 : -3 "]), [":", "-"]);
  const run = (text) => {
    using view = digits.slice(text);
    if (!view.toTypedArray().every((digit) => Number.isInteger(digit) && digit >= 0 && digit < 10)) {
      throw new Error(`it gave ${view}`);
    }
  };
  return { make, run, refusals: ["argument", "index"] };
}
