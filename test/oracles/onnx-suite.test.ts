// The official node tests, which ship in Python's onnx package. They also decide the manual's list of operators.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { LATEST_OPSET, operatorsFor } from "../../src/onnx/ops/table.js";
import { decodeMessage } from "../../src/onnx/protobuf.js";
import { TENSOR } from "../../src/onnx/schema.js";
import { tensorReader } from "../../src/onnx/tensor.js";
import { runPython } from "../support/outside.js";

const MANUAL = "docs/onnx-operators.md";

/** Tests whose expected values are not what PyTorch and ONNX Runtime give. The manual says why. */
const DISPUTED = [
  "test_maxunpool_export_with_output_shape",
  "test_resize_downsample_scales_cubic_align_corners",
  "test_resize_downsample_scales_linear_align_corners",
];

const BFLOAT16 = 16;
const SEQUENCE = { 3: ["tensors", () => TENSOR, true] };
const SCHEMAS = {
  tensor: TENSOR,
  sequence: SEQUENCE,
  optional: { 3: ["tensor", () => TENSOR], 5: ["sequence", () => SEQUENCE] },
};

/** A tensor's message, a list of them, or null. */
function readMessages(folder, prefix, kinds) {
  return kinds.map(([kind], index) => {
    const message = decodeMessage(readFileSync(join(folder, `${prefix}${index}.pb`)), SCHEMAS[kind]);
    const { tensor, sequence } = kind === "optional" ? message : { [kind]: message };
    return tensor ?? (sequence ? (sequence.tensors ?? []) : null);
  });
}

function valueOfMessage(message) {
  return Array.isArray(message) ? message.map(valueOfMessage) : message && tensorReader(message)();
}

/** By the suite's own tolerances. */
function differenceOf(actual, message) {
  if (message === null) return actual === null ? undefined : "an optional is not empty";
  if (Array.isArray(message)) {
    if (actual?.length !== message.length) return `a sequence does not have ${message.length} tensors`;
    return message.map((item, index) => differenceOf(actual[index], item)).find(Boolean);
  }
  const expected = valueOfMessage(message);
  const relative = message.dataType === BFLOAT16 ? 2 ** -6 : 1e-3;
  const [found, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
  if (found !== wanted) return `${found} is not ${wanted}`;
  const [a, b] = [actual.toTypedArray(), expected.toTypedArray()];
  const isFloat = actual.dtype.startsWith("float");
  const isClose = (x, y) => isFloat && Number.isFinite(y) && Math.abs(x - y) <= 1e-7 + relative * Math.abs(y);
  const index = b.findIndex((y, at) => !(a[at] === y || Object.is(a[at], y) || isClose(a[at], y)));
  return index < 0 ? undefined : `element ${index} is ${a[index]}, not ${b[index]}`;
}

/** "passed", "refused" and why, or what went wrong. */
async function outcomeOf({ folder, inputs: inputKinds, outputs: outputKinds }) {
  try {
    using graph = await loadOnnx(readFileSync(join(folder, "model.onnx")));
    using session = new nd.Session(graph);
    return nd.scope(() => {
      const data = join(folder, "test_data_set_0");
      const inputs = readMessages(data, "input_", inputKinds).map(valueOfMessage);
      const outputs = readMessages(data, "output_", outputKinds);
      const feeds = Object.fromEntries(graph.inputs.map(({ name }, index) => [name, inputs[index]]));
      // The second run takes dirty buffers from the cache, and remembered shapes.
      const faults = [session.run(feeds), session.run(feeds)].flatMap((results) =>
        outputs.map((expected, at) => differenceOf(results[graph.outputs[at].name], expected)),
      );
      return faults.find(Boolean) ?? (session.stats().misses > 0 ? "a warm run missed the cache" : "passed");
    });
  } catch (error) {
    return error.code === "unsupported" ? `refused: ${error.message}` : error.stack.split("\n", 3).join("\n");
  }
}

function summaryOf(cases, operators) {
  const types = [...operators.keys()].sort();
  const refused = cases.filter(({ outcome }) => outcome.startsWith("refused"));
  const excuses = [...new Set(refused.map(({ excuse }) => excuse))].sort();
  const counts = excuses.map((why) => `${why} (${refused.filter(({ excuse }) => excuse === why).length})`);
  const passed = cases.filter(({ outcome }) => outcome === "passed").length;
  const wrapped = (text) => text.replaceAll(/(.{1,120})(?: |$)/g, "$1\n").trimEnd();
  const ofMicrosoft = types.filter((type) => type.includes(".")).map((type) => type.replace("com.microsoft.", ""));
  return [
    `Of the ${cases.length} node tests, ${passed} pass, and ${DISPUTED.length} [expect other values](#where-runtimes-differ) than ONNX Runtime gives. The other ${refused.length} are refused at load: ${counts.join(", ")}.`,
    `**The standard domain:** ${types.filter((type) => !type.includes(".")).join(", ")}.`,
    `**com.microsoft:** ${ofMicrosoft.join(", ")}.`,
  ]
    .map(wrapped)
    .join("\n\n");
}

test("every node test passes, but those that are out of scope and refused, and those that are disputed", async (context) => {
  const { latestOpset, cases } = JSON.parse(runPython(context, ["test/oracles/onnx-suite.py"]));
  expect(LATEST_OPSET).toBe(latestOpset);
  const { NDWASM_ONLY } = process.env;
  const surprises = [];
  for (const one of cases.filter(({ name }) => name.match(NDWASM_ONLY))) {
    one.outcome = await outcomeOf(one);
    const isExpected = DISPUTED.includes(one.name)
      ? one.outcome.startsWith("element")
      : one.outcome === "passed" || (one.excuse && one.outcome.startsWith("refused"));
    if (!isExpected) surprises.push(`${one.name}: ${one.outcome}`);
  }
  expect(surprises.join("\n")).toBe("");
  if (NDWASM_ONLY) return;

  const summary = summaryOf(cases, (await operatorsFor()).operators);
  const manual = readFileSync(MANUAL, "utf8");
  const updated = manual.replace(/(?<=<!-- operators -->\n).*(?=\n<!-- \/operators -->)/s, summary);
  if (process.env.NDWASM_UPDATE) writeFileSync(MANUAL, updated);
  else expect(manual, `${MANUAL} is out of date; run this test with NDWASM_UPDATE=1`).toBe(updated);
  expect(updated).toContain(summary);
});
