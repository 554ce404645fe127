// The official node tests, which ship in Python's onnx package. They also decide the manual's table of operators.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { LATEST_OPSET, supportedSince, supportedTypes } from "../../src/onnx/ops/table.js";
import { decodeMessage } from "../../src/onnx/protobuf.js";
import { TENSOR } from "../../src/onnx/schema.js";
import { tensorReader } from "../../src/onnx/tensor.js";
import { runPython } from "../support/outside.js";

const MANUAL = "docs/onnx.md";

function readTensors(folder, prefix) {
  const { length } = readdirSync(folder).filter((name) => name.startsWith(prefix));
  return Array.from({ length }, (_, index) =>
    tensorReader(decodeMessage(readFileSync(join(folder, `${prefix}${index}.pb`)), TENSOR))(),
  );
}

/** By the suite's own tolerances. */
function differenceOf(actual, expected) {
  const [found, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
  if (found !== wanted) return `${found} is not ${wanted}`;
  const [a, b] = [actual.toTypedArray(), expected.toTypedArray()];
  const isFloat = actual.dtype.startsWith("float");
  const isClose = (x, y) => isFloat && Number.isFinite(y) && Math.abs(x - y) <= 1e-7 + 1e-3 * Math.abs(y);
  const index = b.findIndex((y, at) => !(a[at] === y || Object.is(a[at], y) || isClose(a[at], y)));
  return index < 0 ? undefined : `element ${index} is ${a[index]}, not ${b[index]}`;
}

/** "passed", "refused", or what went wrong. */
async function outcomeOf(folder) {
  try {
    using graph = await loadOnnx(join(folder, "model.onnx"));
    using session = new nd.Session(graph);
    return nd.scope(() => {
      const data = join(folder, "test_data_set_0");
      const inputs = readTensors(data, "input_");
      const feeds = Object.fromEntries(graph.inputs.map(({ name }, index) => [name, inputs[index]]));
      // The second run takes dirty buffers from the cache, and remembered shapes.
      const faults = [session.run(feeds), session.run(feeds)].flatMap((results) =>
        readTensors(data, "output_").map((expected, at) => differenceOf(results[graph.outputs[at].name], expected)),
      );
      return faults.find(Boolean) ?? (session.stats().misses > 0 ? "a warm run missed the cache" : "passed");
    });
  } catch (error) {
    return error.code === "unsupported" ? "refused" : error.stack.split("\n", 3).join("\n");
  }
}

function tableOf(cases) {
  const rows = supportedTypes().map((type) => {
    const own = cases.filter(({ ops }) => ops.length === 1 && ops[0] === type);
    const count = (outcome) => own.filter((one) => one.outcome === outcome).length;
    return `| ${type} | ${supportedSince(type)} | ${count("passed")} | ${count("refused") || ""} |`;
  });
  const passed = cases.filter(({ outcome }) => outcome === "passed").length;
  return [
    `Of the ${cases.length} node tests, ${passed} pass and the other ${cases.length - passed} are refused.`,
    "",
    "| operator | from opset | its tests passed | refused |",
    "|---|---|---|---|",
    ...rows,
  ].join("\n");
}

test("every node test of supported operators and dtypes passes, and every other is refused", async (context) => {
  const { latestOpset, cases } = JSON.parse(runPython(context, ["test/oracles/onnx-suite.py"]));
  expect(LATEST_OPSET).toBe(latestOpset);
  const surprises = [];
  for (const one of cases) {
    one.outcome = await outcomeOf(one.folder);
    const isEligible = one.hasOurTypes && one.hasOurModes && one.ops.every((type) => supportedSince(type));
    if (one.outcome !== (isEligible ? "passed" : "refused")) surprises.push(`${one.name}: ${one.outcome}`);
  }
  expect(surprises.join("\n")).toBe("");

  const manual = readFileSync(MANUAL, "utf8");
  const updated = manual.replace(/(?<=<!-- operators -->\n).*(?=\n<!-- \/operators -->)/s, tableOf(cases));
  if (process.env.NDWASM_UPDATE) writeFileSync(MANUAL, updated);
  else expect(manual, `${MANUAL} is out of date; run this test with NDWASM_UPDATE=1`).toBe(updated);
  expect(updated).toContain(tableOf(cases));
});
