// Fails if an import points up the stack of layers, closes a cycle, or reaches for Node outside the platform layer.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** Lowest first. A part may import from itself and from any lower layer, but not from the others in its own. */
const STACKS = {
  assembly: [
    ["abi", "host"],
    ["simd"],
    ["heap"],
    ["jobs"],
    ["copy"],
    ["elementwise", "random", "stash"],
    ["reduce", "indexing"],
    ["blas", "order"],
    ["linalg", "averaging", "nn"],
    ["aggregates"],
    ["embeddings"],
    ["index", "checked"],
  ],
  src: [
    ["errors"],
    ["checks"],
    ["dtype"],
    ["layout"],
    ["platform"],
    ["runtime"],
    ["ndarray"],
    ["ops", "averaging", "stash"],
    ["aggregates", "io", "nn"],
    ["graph"],
    ["embeddings", "onnx"],
    ["index", "cli"],
    ["script"],
  ],
};
const MAY_USE_NODE = /^src\/(platform|cli)\//;
const SHARED_WITH_SRC = /^(assembly\/abi\/|build\/)/;

const problems = [];
const importsOf = new Map();

function placeOf(path) {
  const [root, entry] = path.split("/");
  const part = entry.replace(/\.ts$/, "");
  return { root, part, level: STACKS[root]?.findIndex((layer) => layer.includes(part)) ?? -1 };
}

function checkFile(path) {
  const from = placeOf(path);
  if (from.level < 0) problems.push(`${path} is in no layer`);
  const targets = [];
  importsOf.set(path, targets);
  for (const [, specifier] of readFileSync(path, "utf8").matchAll(/\b(?:from |import |import\()"([^"\s]+)"/g)) {
    if (specifier.startsWith("node:") && !MAY_USE_NODE.test(path)) problems.push(`${path} imports ${specifier}`);
    if (!specifier.startsWith(".")) continue;
    const target = `${posix.join(posix.dirname(path), specifier).replace(/\.js$/, "")}.ts`;
    targets.push(target);
    const to = placeOf(target);
    const allowed =
      to.root === from.root ? to.part === from.part || to.level < from.level : SHARED_WITH_SRC.test(target);
    if (!allowed) problems.push(`${path} imports ${target}, which is not below it`);
  }
}

const visited = new Set();
function findCycles(path, trail) {
  if (trail.includes(path)) problems.push(`cycle: ${[...trail.slice(trail.indexOf(path)), path].join(" -> ")}`);
  if (visited.has(path)) return;
  visited.add(path);
  for (const target of importsOf.get(path) ?? []) findCycles(target, [...trail, path]);
}

for (const root of Object.keys(STACKS)) {
  for (const name of readdirSync(root, { recursive: true })) {
    if (name.endsWith(".ts")) checkFile(`${root}/${name.replaceAll("\\", "/")}`);
  }
}
for (const path of importsOf.keys()) findCycles(path, []);

console.log(problems.length > 0 ? problems.join("\n") : `Imports run one way in ${importsOf.size} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
