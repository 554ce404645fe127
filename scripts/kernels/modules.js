// Finds the modules in assembly/, and gives each binary its key and its range of static data.
//
// The core's entry is assembly/index.ts. Any other file is the entry of a module if it has the line
//   // @module NAME [relaxed] [static=BYTES]
// where "relaxed" asks for a second binary with relaxed SIMD, and "static" for a larger range than the usual.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** Binaryen takes the addresses below this to be unused. */
const FIRST_ADDRESS = 1024;
const USUAL_STATIC_BYTES = 4096;
const CORE = { name: "core", entry: "assembly/index.ts", options: [] };

export function pathOfImport(importer, specifier) {
  return `${posix.join(posix.dirname(importer), specifier)}.ts`;
}

/** What an entry exports, each name with the file that defines it. */
function exportsOf(entry) {
  const statements = readFileSync(entry, "utf8").matchAll(/^export (?:\*|\{([^}]*)\}) from "([^"]+)"/gm);
  return [...statements].flatMap(([, names, specifier]) => {
    const file = pathOfImport(entry, specifier);
    return names ? names.match(/\w+/g).map((name) => ({ name, file })) : exportsOf(file);
  });
}

function findFamilies() {
  const files = readdirSync("assembly", { recursive: true }).filter((name) => name.endsWith(".ts"));
  return files.sort().flatMap((file) => {
    const entry = `assembly/${file.replaceAll("\\", "/")}`;
    const [name, ...options] =
      readFileSync(entry, "utf8")
        .match(/^\/\/ @module (.*)$/m)?.[1]
        .split(" ") ?? [];
    return name ? [{ name, entry, options }] : [];
  });
}

/** Every binary to build. The core comes last, so that its heap begins above everybody's static data. */
export function listBinaries() {
  const binaries = [];
  let start = FIRST_ADDRESS;
  for (const { name, entry, options } of [...findFamilies(), CORE]) {
    const size = Number(options.find((option) => option.startsWith("static="))?.split("=")[1] ?? USUAL_STATIC_BYTES);
    for (const isRelaxed of options.includes("relaxed") ? [false, true] : [false]) {
      const isCore = entry === CORE.entry;
      // Vector constants take the lower half of the range, and the compiler's own data the upper.
      const range = { start, middle: start + size / 2, end: start + size };
      const key = isCore ? 0 : binaries.length + 1;
      binaries.push({ name, key, entry, isCore, isRelaxed, range, exports: exportsOf(entry) });
      start = range.end;
    }
  }
  return binaries;
}
