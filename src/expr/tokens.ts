// Python's tokens, as far as an expression has them.
import { show } from "../errors.js";
import type { Source } from "./source.js";

export interface Token {
  readonly kind: "number" | "name" | "string" | "symbol" | "value" | "end";
  /** As written; of a value, its index. */
  readonly text: string;
  readonly at: number;
}

const SPACE = /\s*/y;
const PATTERNS: readonly [Token["kind"], RegExp][] = [
  ["number", /(?:\d(?:_?\d)*(?:\.(?:\d(?:_?\d)*)?)?|\.\d(?:_?\d)*)(?:e[-+]?\d+)?j?/iy],
  ["name", /[a-z_]\w*/iy],
  // A value inside quotes would be text to parse, so a string has no "$".
  ["string", /"[^"$\\\n]*"|'[^'$\\\n]*'/y],
  ["symbol", /\.\.\.|\*\*|\/\/|<<|>>|[<>=!]=|[-+*/%@&|^~<>()[\],:=.]/y],
];

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

export function tokenize(source: Source): Token[] {
  const { text, holes } = source;
  const tokens: Token[] = [];
  const skipSpace = (from: number): number => from + (matchAt(SPACE, text, from) as string).length;
  for (let at = skipSpace(0); at < text.length; ) {
    const hole = holes.get(at);
    const [kind, pattern] = PATTERNS.find(([, each]) => matchAt(each, text, at)) ?? [];
    if (hole) tokens.push({ kind: "value", text: String(hole.index), at });
    else if (kind && pattern) tokens.push({ kind, text: matchAt(pattern, text, at) as string, at });
    else throw source.errorAt(at, "argument", `${show(text[at])} cannot start anything here`);
    at = skipSpace(hole?.end ?? at + (tokens.at(-1) as Token).text.length);
  }
  return [...tokens, { kind: "end", text: "", at: text.length }];
}
