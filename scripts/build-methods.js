// Declares the methods of "ndwasm/methods" by rewriting the functions' own built declarations, with the array as `this`.
// A mapped type could not do it, since it would lose type parameters and overloads.
import { writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, SignatureKind, SymbolFlags } from "typescript/sync";

const TYPES = resolve("dist/types/src");
const [FUNCTIONS, CLASS, OUTPUT] = ["ops/index", "ndarray/ndarray", "methods/index"].map((path) =>
  resolve(TYPES, `${path}.d.ts`),
);

const specifierOf = (path) =>
  relative(dirname(OUTPUT), path)
    .replaceAll("\\", "/")
    .replace(/d\.ts$/, "js");
const declarationOf = (symbol) => symbol.declarations[0].resolve();
/** A constant's comment is on the statement around it. */
const commentOf = (node) =>
  (node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node).jsDoc?.at(-1).getText();

/** Moves text from the built declarations to the output, where its names must mean what they did. */
class Mover {
  /** What the output must declare for that: an import of each name or, if its file does not export it, a copy. */
  preamble = [];
  #names = new Map();

  constructor(checker) {
    this.checker = checker;
  }

  /** `given` maps the names of type parameters to the text that stands for them. */
  textOf(node, given = new Map()) {
    if (node.kind === SyntaxKind.Identifier) return given.get(node.getText()) ?? this.#nameOf(node);
    if (node.kind === SyntaxKind.ImportType) {
      const path = resolve(dirname(node.getSourceFile().fileName), node.argument.literal.text);
      const values = node.typeArguments?.map((type) => this.textOf(type, given));
      return `import("${specifierOf(path)}").${node.qualifier.getText()}${values ? `<${values.join(", ")}>` : ""}`;
    }
    const source = node.getSourceFile().text;
    let [text, at] = ["", node.getStart()];
    node.forEachChild((child) => {
      text += source.slice(at, child.getStart()) + this.textOf(child, given);
      at = child.end;
    });
    return text + source.slice(at, node.end);
  }

  #nameOf(identifier) {
    const found = this.checker.getSymbolAtLocation(identifier);
    const symbol = found?.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(found) : found;
    const named = SymbolFlags.Class | SymbolFlags.Interface | SymbolFlags.TypeAlias | SymbolFlags.BlockScopedVariable;
    if (!(symbol?.flags & named)) return identifier.getText();
    const node = declarationOf(symbol);
    const file = node.getSourceFile();
    if (relative(TYPES, file.fileName).startsWith("..")) return identifier.getText();

    const key = `${file.fileName}:${symbol.name}`;
    if (this.#names.has(key)) return this.#names.get(key);
    const name = [...this.#names.values()].includes(symbol.name) ? `${symbol.name}${this.#names.size}` : symbol.name;
    this.#names.set(key, name);
    const exported = this.checker.getExportsOfModule(this.checker.getSymbolAtLocation(file));
    const binding = name === symbol.name ? name : `${symbol.name} as ${name}`;
    const statement = exported.some((other) => other.name === symbol.name)
      ? `import type { ${binding} } from "${specifierOf(file.fileName)}";`
      : this.textOf(node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node);
    this.preamble.push(statement);
    return name;
  }
}

/** For a function typed as `Unary<"float">`, what stands for each type parameter of `Unary`. */
function aliasArgumentsOf(checker, type) {
  const alias = type.getAliasSymbol();
  const parameters = [...((alias && declarationOf(alias).typeParameters) ?? [])];
  return new Map(
    parameters.map(({ name }, at) => [name.getText(), checker.typeToString(type.getAliasTypeArguments()[at])]),
  );
}

/** The array is the first argument, unless that is a condition: NumPy has `a.compress(condition)`. */
const placeOfArray = ({ parameters }) => (parameters[0]?.name.getText() === "condition" ? 1 : 0);

/** One overload of a function, as a method. */
function declareMethod(name, node, textOf) {
  const parameters = [...node.parameters];
  const [array] = parameters.splice(placeOfArray(node), 1);
  const generics = node.typeParameters ? `<${[...node.typeParameters].map(textOf).join(", ")}>` : "";
  return `${name}${generics}(${[`this: ${textOf(array.type)}`, ...parameters.map(textOf)].join(", ")}): ${textOf(node.type)};`;
}

/** Writes the declarations, and gives each method's name with the place of the array among its function's arguments. */
export function buildMethods() {
  const api = new API();
  try {
    const program = api.createProgram([FUNCTIONS, CLASS], { types: [] });
    const { checker } = program.getProject();
    const exportsOf = (path) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
    const arrayClass = exportsOf(CLASS).find(({ name }) => name === "NDArray");
    const arrayType = checker.getDeclaredTypeOfSymbol(arrayClass);
    const takesArray = (node) => {
      const parameter = node.parameters[placeOfArray(node)];
      if (!parameter) return false;
      const type = checker.getTypeAtLocation(parameter);
      return checker.isTypeAssignableTo(arrayType, checker.getBaseConstraintOfType(type) ?? type);
    };

    const mover = new Mover(checker);
    const places = {};
    const members = [];
    for (const exported of exportsOf(FUNCTIONS)) {
      const { name } = exported;
      const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      if (!(symbol.flags & SymbolFlags.Value) || checker.getPropertyOfType(arrayType, name)) continue;
      const type = checker.getTypeOfSymbol(symbol);
      const given = aliasArgumentsOf(checker, type);
      const overloads = checker
        .getSignaturesOfType(type, SignatureKind.Call)
        .map(({ declaration }) => declaration.resolve());
      for (const node of overloads.filter(takesArray)) {
        places[name] = placeOfArray(node);
        const comment = commentOf(node) ?? commentOf(declarationOf(symbol));
        members.push(
          comment,
          declareMethod(name, node, (part) => mover.textOf(part, given)),
        );
      }
    }

    const generics = [...declarationOf(arrayClass).typeParameters].map((node) => mover.textOf(node));
    const body = members.filter(Boolean).join("\n").replaceAll(/^/gm, "    ");
    const augmentation = `declare module "${specifierOf(CLASS)}" {\n  interface NDArray<${generics}> {\n${body}\n  }\n}`;
    writeFileSync(OUTPUT, [...mover.preamble, augmentation, "export {};\n"].join("\n"));
    return places;
  } finally {
    api.close();
  }
}
