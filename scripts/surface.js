// What the package offers, read from its built types. The reference and the tests that pin the surface both use it.
import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, ModifierFlags, SymbolFlags } from "typescript/sync";

const TYPES = resolve("dist/types/src");
/** The folder of src/ for each name that can be imported. "ndwasm/methods" exports nothing, and repeats the functions. */
const ENTRY_POINTS = Object.fromEntries(
  Object.keys(JSON.parse(readFileSync("package.json", "utf8")).exports)
    .filter((path) => /^\.(\/\w+)?$/.test(path) && path !== "./methods")
    .map((path) => [`ndwasm${path.slice(1)}`, path]),
);
const COMMENT = /^[ \t]*\/\*\*.*?\*\/\n/gms;
const HIDDEN_MEMBER = /^( +\/\*\*([^*]|\*(?!\/))*\*\/\n)? +(private|protected) (?!constructor).*\n/gm;
/** The parameter exists only to refuse what is passed in it. */
const SURPLUS_ARGUMENTS = /(, )?\.\.\.\w+: \[\](?=\))/g;
const NAMED =
  SymbolFlags.Class |
  SymbolFlags.Interface |
  SymbolFlags.TypeAlias |
  SymbolFlags.Function |
  SymbolFlags.BlockScopedVariable;

/** A constant's comment and keyword are on the statement around it. */
const statementOf = (node) => (node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node);
const declarationsOf = (symbol) => symbol.declarations.map((handle) => statementOf(handle.resolve()));
const byName = (a, b) => a.name.localeCompare(b.name, "en");
const isPublic = (member) => !(member.modifierFlags & (ModifierFlags.Private | ModifierFlags.Protected));

function commentOf(node) {
  const text = node.jsDoc?.at(-1).getText() ?? "";
  return text
    .replace(/^\/\*\*|\*\/$|^ *\* ?(?!\/)/gm, "")
    .replace(/\{@link (\S+)\}/g, "`$1`")
    .trim();
}

function describe(symbol, name = symbol.name, isValue = false) {
  const nodes = declarationsOf(symbol);
  const code = nodes
    .map((node) => node.getText().replace(/^(export )?(declare )?/, ""))
    .join("\n")
    .replaceAll(new RegExp(`function ${symbol.name}(?=[<(])`, "g"), `function ${name}`)
    .replace(HIDDEN_MEMBER, "")
    .replace(SURPLUS_ARGUMENTS, "")
    .replace(/import\("[^"]+"\)\./g, "");
  const members = nodes
    .flatMap((node) => [...(node.members ?? [])])
    .filter((member) => member.name && isPublic(member));
  const explained = new Set(members.filter(commentOf).map((member) => member.name.getText()));
  return {
    name,
    isValue,
    folder: relative(TYPES, resolve(nodes[0].getSourceFile().fileName, "..")).replaceAll("\\", "/"),
    comment: [...new Set(nodes.map(commentOf).filter(Boolean))].join("\n\n"),
    code,
    bareCode: code.replace(COMMENT, ""),
    unexplainedMembers: members.map((member) => member.name.getText()).filter((name) => !explained.has(name)),
  };
}

/** A type such as `Promote<A, B>` or `GraphOps`, which is worked out from others. */
const isComputed = (node) =>
  node.kind === SyntaxKind.TypeAliasDeclaration && (node.typeParameters || node.type.kind === SyntaxKind.MappedType);

/** The package's own declarations that are named in the public parts of `node`. */
function namedIn(node, symbolAt, named = new Set()) {
  if (!isPublic(node)) return named;
  const symbol = node.kind === SyntaxKind.Identifier && symbolAt(node);
  if (symbol?.flags & NAMED) {
    const [declaration] = declarationsOf(symbol);
    // A namespace is shown whole.
    const isInNamespace = declaration.parent.kind === SyntaxKind.ModuleBlock;
    if (!isInNamespace && !relative(TYPES, declaration.getSourceFile().fileName).startsWith("..")) named.add(symbol);
  }
  node.forEachChild((child) => void namedIn(child, symbolAt, named));
  return named;
}

/**
 * `entryPoints` maps each entry point to its exports, in name order. An export's `signature` is what the reference shows,
 * and `unexportedTypes` are those that it names and nobody can import. `supporting` has every declaration that the
 * exports depend on, at any remove, and none of them exports.
 */
export function readSurface() {
  const api = new API();
  try {
    const paths = Object.values(ENTRY_POINTS).map((folder) => resolve(TYPES, folder, "index.d.ts"));
    const program = api.createProgram(paths, { types: [] });
    const { checker } = program.getProject();
    const unalias = (symbol) => (symbol?.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
    const namedBy = (node) => [...namedIn(node, (name) => unalias(checker.getSymbolAtLocation(name)))];
    const modules = paths.map((path) => checker.getSymbolAtLocation(program.getSourceFile(path)));
    const exported = new Set(modules.flatMap((module) => checker.getExportsOfModule(module).map(unalias)));
    const reached = new Set(exported);
    const unexportedIn = (nodes) => nodes.flatMap(namedBy).filter((symbol) => !exported.has(symbol));

    function describeExport(symbol, values) {
      const item = describe(unalias(symbol), symbol.name, Boolean(checker.getPropertyOfType(values, symbol.name)));
      const nodes = declarationsOf(unalias(symbol));
      const unexported = unexportedIn(nodes);
      for (const helper of unexported) reached.add(helper);
      const namesOf = (symbols) => symbols.map(({ name }) => name);
      if (unexported.length === 0 || !isComputed(nodes[0]))
        return { ...item, signature: item.code, unexportedTypes: namesOf(unexported) };
      // Its comment says what it gives. The helpers that it takes to get there are of no use to a reader.
      const parameters = [...(nodes[0].typeParameters ?? [])];
      const list = parameters.map((parameter) => parameter.getText()).join(", ");
      const signature = `type ${item.name}${list && `<${list}>`} = …;`;
      return { ...item, signature, unexportedTypes: namesOf(unexportedIn(parameters)) };
    }

    const exportsOf = (module) => {
      const values = checker.getTypeOfSymbol(module);
      return checker.getExportsOfModule(module).map((symbol) => describeExport(symbol, values));
    };
    const entryPoints = new Map(
      Object.keys(ENTRY_POINTS).map((name, at) => [name, exportsOf(modules[at]).sort(byName)]),
    );
    for (const symbol of reached) {
      if (!exported.has(symbol)) for (const helper of unexportedIn(declarationsOf(symbol))) reached.add(helper);
    }
    const supporting = [...reached].filter((symbol) => !exported.has(symbol)).map((symbol) => describe(symbol));
    return { entryPoints, supporting: supporting.sort(byName) };
  } finally {
    api.close();
  }
}
