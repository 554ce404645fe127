// The rules of `npm run layers`, for dependency-cruiser.
import { Visitor } from "@swc/core/Visitor.js";

// It reads the sources with swc, since TypeScript 7 has no parser to call. swc parses `using`, but cannot visit it.
const { visitStatement } = Visitor.prototype;
Visitor.prototype.visitStatement = function (statement) {
  return statement.type === "UsingDeclaration" ? statement : visitStatement.call(this, statement);
};

/** Lowest first. A folder or file may import from itself and from any lower row, but not from the others in its row. */
const LAYERS = {
  assembly: [
    "abi host",
    "simd",
    "heap",
    "jobs",
    "copy",
    "distance elementwise fft interpolation ramps random signal stash text",
    "reduce indexing",
    "blas order",
    "linalg averaging nn",
    "aggregates shards eigen quantized recurrent search transformer vision",
    "embeddings",
    "index checked",
  ],
  src: [
    "errors",
    "checks",
    "dtype",
    "layout",
    "platform",
    "runtime",
    "loops",
    "ndarray",
    "ops averaging stash",
    "aggregates io methods nn sharing",
    "graph",
    "transforms",
    "expr",
    "search",
    "embeddings onnx",
    "cluster ort",
    "index cli",
    "script",
  ],
};

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

function rulesOf(root, layers) {
  const rows = layers.map((row) => row.split(" "));
  const pathOf = (parts) => `^${root}/(${parts.join("|")})(/|\\.ts$)`;
  const upward = rows.flatMap((row, level) =>
    row.map((part) => {
      const allowed = pathOf([...rows.slice(0, level).flat(), part]);
      return forbid("imports-upward", { path: pathOf([part]) }, { path: `^${root}/`, pathNot: allowed });
    }),
  );
  return [...upward, forbid("is-in-no-layer", { path: `^${root}/`, pathNot: pathOf(rows.flat()) }, {})];
}

export default {
  forbidden: [
    ...Object.entries(LAYERS).flatMap(([root, layers]) => rulesOf(root, layers)),
    forbid("closes-a-cycle", {}, { circular: true }),
    forbid("is-not-found", {}, { couldNotResolve: true }),
    forbid("crosses-languages", { path: "^src/" }, { path: "^assembly/(?!abi/)" }),
    forbid("crosses-languages", { path: "^assembly/" }, { path: "^src/" }),
    forbid("needs-node", { pathNot: "^src/(platform|cli|cluster)/" }, { dependencyTypes: ["core"] }),
  ],
  options: {
    parser: "swc",
    tsPreCompilationDeps: true,
    doNotFollow: { path: "(^|/)node_modules/|^build/" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "default"] },
  },
};
