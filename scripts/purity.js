// Tells bundlers that a module's top-level definitions are pure values, which they cannot see through a call.
import { parseAst } from "vite";

/** A bundler drops these by itself, and a function or class would lose its name if it were wrapped. */
const PLAINLY_PURE = /^(Literal|Identifier|\w*(Function|Class)Expression)$/;

/** `var add = binary(…)` becomes an annotated call, which is dropped with all its arguments if `add` is unused. */
export function annotateDefinitions(code) {
  const values = parseAst(code)
    .body.filter(({ type }) => type === "VariableDeclaration")
    .flatMap(({ declarations }) => declarations.map(({ init }) => init))
    .filter((value) => value && !PLAINLY_PURE.test(value.type));
  const wrap = (text, { start, end }) =>
    `${text.slice(0, start)}/* @__PURE__ */ (() => (${text.slice(start, end)}))()${text.slice(end)}`;
  return values.reduceRight(wrap, code);
}
