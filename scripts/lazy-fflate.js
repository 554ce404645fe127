// fflate fills its tables as it is imported, which would take a seventh of every program's start. This esbuild plugin
// puts stand-ins in its place, which evaluate it on first use: esbuild defers whatever is reached through `require`.
const CLASSES = ["Deflate", "Inflate"];
const FUNCTIONS = ["strFromU8"];

const standIn = (name, operator) =>
  `export function ${name}(...values) { return ${operator} (require("fflate-used").${name})(...values); }`;

const MODULES = {
  fflate: [...CLASSES.map((name) => standIn(name, "new")), ...FUNCTIONS.map((name) => standIn(name, ""))].join("\n"),
  // Naming the parts lets the rest be dropped. The build for Node differs only in loading worker threads.
  "fflate-used": `export { ${[...CLASSES, ...FUNCTIONS]} } from "fflate/browser";`,
};

export const lazyFflate = {
  name: "lazy-fflate",
  setup(build) {
    build.onResolve({ filter: /^fflate(-used)?$/ }, ({ path }) => ({ path, namespace: "lazy" }));
    build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({ contents: MODULES[path], resolveDir: "." }));
  },
};
