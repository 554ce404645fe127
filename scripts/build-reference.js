// Writes dist/reference.md from the doc comments in the built types. TypeDoc cannot read TypeScript 7.
import { writeFileSync } from "node:fs";
import { posix } from "node:path";
import { readSurface } from "./surface.js";

/** The heading for the exports from each folder of src/ and those below it, in the order of the page. */
const TOPICS = {
  ndarray: "Arrays",
  "": "Dtypes and errors",
  layout: "Dtypes and errors",
  "ops/create": "Creating",
  "ops/random": "Random numbers",
  ops: "Elementwise",
  "ops/complex": "Complex numbers",
  "ops/reduce": "Reductions",
  "ops/shape": "Shaping and indexing",
  "ops/order": "Sorting and counting",
  "ops/statistics": "Statistics",
  "ops/signal": "Signals and curves",
  "ops/calculus": "Signals and curves",
  "ops/polynomial": "Signals and curves",
  "ops/linalg": "Linear algebra",
  "ops/eigen": "Linear algebra",
  "ops/fft": "Fourier transforms",
  transforms: "Compiling and gradients",
  expr: "Compiling and gradients",
  aggregates: "Aggregates",
  averaging: "Aggregates",
  stash: "The stash",
  sharing: "Threads and memory",
  io: "Files",
  "io/csv": "Tables",
  graph: "Graphs",
  runtime: "Threads and memory",
  embeddings: "Training and search",
  "embeddings/fasttext": "Vector files",
  "embeddings/files": "Vector files",
  onnx: "Loading models",
  nn: "Layers",
  ort: "onnxruntime's API",
  search: "Indexes of vectors",
  cluster: "Training on many machines",
};

function topicOf({ name, folder }) {
  if (folder in TOPICS) return TOPICS[folder];
  if (folder.includes("/")) return topicOf({ name, folder: posix.dirname(folder) });
  throw new Error(`${name} is exported from src/${folder}, which has no heading in the reference`);
}

// Headings give anchors in lower case, which would confuse `dot` with `Dot`.
const linkTo = ({ name }) => `[\`${name}\`](#${name})`;
const entryOf = ({ name, comment, signature }) =>
  [`#### <a id="${name}"></a>${name}`, comment, `\`\`\`ts\n${signature}\n\`\`\``].filter(Boolean).join("\n\n");

function topicsOf(items) {
  const valuesFirst = items.toSorted((a, b) => b.isValue - a.isValue);
  return [...new Set(Object.values(TOPICS))]
    .map((topic) => [topic, valuesFirst.filter((item) => topicOf(item) === topic)])
    .filter(([, members]) => members.length > 0);
}

export function buildReference() {
  const { entryPoints } = readSurface();
  const index = ["| import from | topic | functions and classes |", "|---|---|---|"];
  const sections = [];
  // A type that two entry points export is described once.
  const described = new Set();
  for (const [entryPoint, exported] of entryPoints) {
    const items = exported.filter(({ code }) => !described.has(code));
    for (const { code } of items) described.add(code);
    sections.push(`## ${entryPoint}`);
    for (const [topic, members] of topicsOf(items)) {
      const links = members.filter(({ isValue }) => isValue).map(linkTo);
      index.push(`| \`${entryPoint}\` | ${topic} | ${links.join(" ")} |`);
      sections.push(`### ${topic}`, ...members.map(entryOf));
    }
  }
  index.push("| `ndwasm/methods` | [Methods](../docs/expressions.md#methods) | the array functions, as methods |");
  writeFileSync("dist/reference.md", `${["# ndwasm reference", index.join("\n"), ...sections].join("\n\n")}\n`);
}
