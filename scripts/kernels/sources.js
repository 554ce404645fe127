// The text that the compiler sees for one binary.
//
// Kernels import from each other's files as if there were one module. Here each function that another module exports
// becomes an import from that module. Whatever else a binary uses, such as a generic function, is compiled into it.
import { readFileSync } from "node:fs";
import { pathOfImport } from "./modules.js";

/** The functions that `binary` takes from others. A relaxed binary links to relaxed ones where there are any. */
function importsFor(binary, binaries) {
  if (binary.isCore) return [];
  const others = binaries.filter(({ name, isRelaxed }) => name !== binary.name && (binary.isRelaxed || !isRelaxed));
  const providers = new Map(others.map((other) => [other.name, other]));
  return [...providers.values()].flatMap(({ key, exports }) => exports.map((each) => ({ ...each, key })));
}

/** The definition stays behind under a name that nothing calls, so it is never compiled. */
function declareExternal(text, { name, key }) {
  const definition = new RegExp(`^(?:// @inline\n)?export function ${name}(\\([^{]*) \\{$`, "m");
  const declaration = `@external("${key}", "${name}") export declare function ${name}$1;`;
  return text.replace(definition, `${declaration} function ${name}Elsewhere$1 {`);
}

/** Every file that `entries` reach, by its path. */
export function sourcesOf(entries, binary, binaries) {
  const imports = importsFor(binary, binaries);
  const sources = {};
  const add = (path) => {
    if (path in sources) return;
    const text = imports.filter(({ file }) => file === path).reduce(declareExternal, readFileSync(path, "utf8"));
    // A decorator on a function is not TypeScript, so the linter could not read it. Sources carry it as a comment.
    sources[path] = text.replaceAll(/^\/\/ @inline$/gm, "@inline");
    for (const [, specifier] of text.matchAll(/ from "(\.[^"]+)";$/gm)) add(pathOfImport(path, specifier));
  };
  entries.forEach(add);
  return sources;
}
