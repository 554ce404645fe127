// Python's grammar of expressions, by recursive descent.
import { type NdError, show } from "../errors.js";
import type { Source } from "./source.js";
import { type Token, tokenize } from "./tokens.js";

export type Expression = { readonly at: number } & (
  | { readonly kind: "number" | "name" | "string"; readonly text: string }
  | { readonly kind: "value"; readonly index: number }
  | { readonly kind: "list" | "tuple"; readonly items: readonly Expression[] }
  | { readonly kind: "slice"; readonly bounds: readonly (Expression | undefined)[] }
  | { readonly kind: "unary"; readonly symbol: string; readonly operand: Expression }
  // Runs of operators and of suffixes are lists, so that a long one needs no deep stack.
  | { readonly kind: "operators" | "comparisons"; readonly first: Expression; readonly rest: readonly Link[] }
  | { readonly kind: "suffixes"; readonly first: Expression; readonly rest: readonly Suffix[] }
);

export interface Link {
  readonly at: number;
  readonly symbol: string;
  readonly operand: Expression;
}

export interface Arguments {
  readonly positional: readonly Expression[];
  readonly keywords: ReadonlyMap<string, Expression>;
}

export type Suffix = { readonly at: number } & (
  | { readonly kind: "attribute"; readonly name: string }
  | ({ readonly kind: "call" } & Arguments)
  | { readonly kind: "subscript"; readonly index: Expression }
);

/** The binary operators that group from the left, the loosest first. */
const LEVELS = [
  ["<", "<=", ">", ">=", "==", "!="],
  ["|"],
  ["^"],
  ["&"],
  ["<<", ">>"],
  ["+", "-"],
  ["*", "@", "/", "//", "%"],
];

/** What to write for Python's words, none of which works on arrays. */
const WORDS = new Map([
  ["and", "&"],
  ["or", "|"],
  ["not", "~"],
  ["if", "where()"],
  ["in", "isin()"],
  ["is", "=="],
]);

const MAX_DEPTH = 100;

class Parser {
  private readonly tokens: readonly Token[];
  private next = 0;
  private depth = 0;

  constructor(private readonly source: Source) {
    this.tokens = tokenize(source);
  }

  whole(): Expression {
    const expression = this.tupleUntil("");
    if (this.peek().kind !== "end") throw this.unexpected("an operator");
    return expression;
  }

  private peek(ahead = 0): Token {
    return this.tokens[Math.min(this.next + ahead, this.tokens.length - 1)];
  }

  /** The empty symbol is the end. */
  private isAt(...symbols: string[]): boolean {
    const { kind, text } = this.peek();
    return (kind === "symbol" || kind === "end") && symbols.includes(text);
  }

  private accept(...symbols: string[]): Token | undefined {
    return this.isAt(...symbols) ? this.tokens[this.next++] : undefined;
  }

  private unexpected(expected: string): NdError {
    const { kind, text, at } = this.peek();
    const instead = kind === "name" ? WORDS.get(text) : undefined;
    const found = kind === "end" ? "the end" : kind === "value" ? "a value" : show(text);
    const message = instead
      ? `${show(text)} does not work on arrays; write ${instead}`
      : `expected ${expected}, got ${found}`;
    return this.source.errorAt(at, "argument", message);
  }

  /** Items with commas between them, and perhaps after the last. */
  private itemsUntil(closer: string, item: () => void): { hasComma: boolean } {
    let hasComma = false;
    while (!this.isAt(closer)) {
      item();
      if (!this.accept(",")) break;
      hasComma = true;
    }
    if (closer !== "" && !this.accept(closer)) throw this.unexpected(`an operator, "," or ${show(closer)}`);
    return { hasComma };
  }

  private tupleUntil(closer: string): Expression {
    const { at } = this.peek();
    const items: Expression[] = [];
    if (closer === "" && this.isAt("")) throw this.unexpected("an expression");
    const { hasComma } = this.itemsUntil(closer, () => items.push(this.operators()));
    if (closer === "]") return { kind: "list", items, at };
    return items.length === 1 && !hasComma ? items[0] : { kind: "tuple", items, at };
  }

  private operators(level = 0): Expression {
    if (level === LEVELS.length) return this.unary();
    const first = this.operators(level + 1);
    const rest: Link[] = [];
    for (let token = this.accept(...LEVELS[level]); token; token = this.accept(...LEVELS[level])) {
      rest.push({ at: token.at, symbol: token.text, operand: this.operators(level + 1) });
    }
    return rest.length === 0 ? first : { kind: level === 0 ? "comparisons" : "operators", first, rest, at: first.at };
  }

  /** As in Python, `-a ** -b` is `-(a ** (-b))`. */
  private unary(): Expression {
    if (++this.depth > MAX_DEPTH) throw this.source.errorAt(this.peek().at, "limit", `it nests over ${MAX_DEPTH} deep`);
    const sign = this.accept("-", "+", "~");
    let result: Expression = sign
      ? { kind: "unary", symbol: sign.text, operand: this.unary(), at: sign.at }
      : this.suffixes();
    const power = sign ? undefined : this.accept("**");
    if (power) {
      result = {
        kind: "operators",
        first: result,
        rest: [{ at: power.at, symbol: "**", operand: this.unary() }],
        at: result.at,
      };
    }
    this.depth--;
    return result;
  }

  private suffixes(): Expression {
    const first = this.atom();
    const rest: Suffix[] = [];
    for (let token = this.accept(".", "(", "["); token; token = this.accept(".", "(", "[")) {
      if (token.text === "(") rest.push({ kind: "call", ...this.arguments(), at: token.at });
      else if (token.text === "[") rest.push({ kind: "subscript", index: this.index(), at: token.at });
      else if (this.peek().kind === "name")
        rest.push({ kind: "attribute", name: this.peek().text, at: this.tokens[this.next++].at });
      else throw this.unexpected("a name");
    }
    return rest.length === 0 ? first : { kind: "suffixes", first, rest, at: first.at };
  }

  private atom(): Expression {
    if (this.accept("(")) return this.tupleUntil(")");
    if (this.accept("[")) return this.tupleUntil("]");
    const { kind, text, at } = this.peek();
    if (this.accept("...")) return { kind: "name", text, at };
    if (kind === "symbol" || kind === "end" || (kind === "name" && WORDS.has(text)))
      throw this.unexpected("an operand");
    this.next++;
    if (kind === "value") return { kind, index: Number(text), at };
    return { kind, text: kind === "string" ? text.slice(1, -1) : text, at };
  }

  private arguments(): Arguments {
    const positional: Expression[] = [];
    const keywords = new Map<string, Expression>();
    this.itemsUntil(")", () => {
      const { kind, text, at } = this.peek();
      if (kind === "name" && this.peek(1).text === "=") {
        if (keywords.has(text)) throw this.source.errorAt(at, "argument", `${text} is given twice`);
        this.next += 2;
        keywords.set(text, this.operators());
      } else if (keywords.size === 0) {
        positional.push(this.operators());
      } else {
        throw this.source.errorAt(at, "argument", "an argument without a name follows one with a name");
      }
    });
    return { positional, keywords };
  }

  /** As in Python, `a[i, j]` is `a[(i, j)]`. */
  private index(): Expression {
    const items: Expression[] = [];
    const bound = (): Expression | undefined => (this.isAt(":", ",", "]") ? undefined : this.operators());
    if (this.isAt("]")) throw this.unexpected("an index");
    const { hasComma } = this.itemsUntil("]", () => {
      const { at } = this.peek();
      const bounds = [this.isAt(":") ? undefined : this.operators()];
      while (bounds.length < 3 && this.accept(":")) bounds.push(bound());
      items.push(bounds.length > 1 ? { kind: "slice", bounds, at } : (bounds[0] as Expression));
    });
    return hasComma ? { kind: "tuple", items, at: items[0].at } : items[0];
  }
}

export function parse(source: Source): Expression {
  return new Parser(source).whole();
}
