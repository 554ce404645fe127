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

/**
 * `entryPoints` maps each entry point to its exports, in name order. `supporting` has what their types mention, at any
 * remove, and none of them exports.
 */
export function readSurface() {
  const api = new API();
  try {
    const paths = Object.values(ENTRY_POINTS).map((folder) => resolve(TYPES, folder, "index.d.ts"));
    const program = api.createProgram(paths, { types: [] });
    const { checker } = program.getProject();
    const unalias = (symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
    const reached = new Set();
    const exportsOf = (path) => {
      const module = checker.getSymbolAtLocation(program.getSourceFile(path));
      const values = checker.getTypeOfSymbol(module);
      return checker.getExportsOfModule(module).map((symbol) => {
        reached.add(unalias(symbol));
        return describe(unalias(symbol), symbol.name, Boolean(checker.getPropertyOfType(values, symbol.name)));
      });
    };
    const entryPoints = new Map(Object.keys(ENTRY_POINTS).map((name, at) => [name, exportsOf(paths[at]).sort(byName)]));

    const exportCount = reached.size;
    const reachFrom = (node) => {
      if (!isPublic(node)) return;
      const found = node.kind === SyntaxKind.Identifier && checker.getSymbolAtLocation(node);
      const symbol = found && unalias(found);
      if (
        symbol?.flags & NAMED &&
        // A namespace is shown whole.
        declarationsOf(symbol)[0].parent.kind !== SyntaxKind.ModuleBlock &&
        !relative(TYPES, declarationsOf(symbol)[0].getSourceFile().fileName).startsWith("..")
      )
        reached.add(symbol);
      node.forEachChild(reachFrom);
    };
    for (const symbol of reached) declarationsOf(symbol).forEach(reachFrom);

    return {
      entryPoints,
      supporting: [...reached]
        .slice(exportCount)
        .map((symbol) => describe(symbol))
        .sort(byName),
    };
  } finally {
    api.close();
  }
}
