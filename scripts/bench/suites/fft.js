// Fourier transforms on one thread, beside numpy-ts and fft.js, which takes only powers of two and always works in
// float64. Arguments choose cases by name.
import FFT from "fft.js";
import * as np from "numpy-ts/core";
import * as nd from "../../../dist/node/index.js";
import { checkAgreement, TOLERANCE } from "../agreement.js";
import { seededInputs } from "../inputs.js";
import { choose } from "../measure.js";
import { checkTarget, printRow } from "../report.js";
import { least, ratio, scaled } from "../statistics.js";
import { timeInTurns } from "../timing.js";

const COLUMNS = ["ndwasm", "numpy-ts", "fft.js"];
const NAME_WIDTH = 32;

const CASES = [
  ["rfft", "float64", [256, 2048], 2],
  ["rfft", "float32", [256, 2048], 2],
  ["rfft", "float64", [2048]],
  ["fft", "complex128", [1000]],
  ["fft", "complex128", [1009]],
  ["fft", "complex128", [256, 1000]],
  ["fft", "complex128", [256, 1009]],
  ["rfft", "float64", [256, 1000]],
  ["rfft", "float64", [256, 1009]],
  ["fft2", "complex128", [512, 512]],
  ["fft2", "complex64", [512, 512]],
  ["rfft2", "float64", [512, 512]],
  ["fft", "complex128", [2 ** 20]],
].map(([call, dtype, shape, target = 1]) => ({
  name: `${call} ${dtype} ${shape.join("x")}`,
  call,
  dtype,
  shape,
  target,
}));

/** The elements, with the parts of complex ones interleaved. */
function valuesFor({ dtype, shape }) {
  const Type = dtype === "float32" || dtype === "complex64" ? Float32Array : Float64Array;
  return seededInputs()(Type, dtype.startsWith("complex") ? [...shape, 2] : shape).values;
}

function inLibrary(zeros, transform, values) {
  const input = zeros();
  input.data.set(values);
  const output = transform(input);
  const result = output.data.slice(0, 2 * output.size);
  output.dispose();
  return { input, result, call: () => transform(input).dispose() };
}

/** It has its tables and its output ready, and leaves each row's spectrum there, which flatters it. */
function inFftJs({ call, shape }, values) {
  const length = shape.at(-1);
  if (call.endsWith("2") || !Number.isInteger(Math.log2(length))) return undefined;
  const plan = new FFT(length);
  const output = new Float64Array(2 * length);
  const [method, width, kept] =
    call === "rfft" ? ["realTransform", length, length + 2] : ["transform", 2 * length, 2 * length];
  const rows = Array.from({ length: values.length / width }, (_, row) =>
    values.subarray(row * width, (row + 1) * width),
  );
  const result = new Float64Array(rows.length * kept);
  for (const [index, row] of rows.entries()) {
    plan[method](output, row);
    result.set(output.subarray(0, kept), index * kept);
  }
  const transformAll = () => {
    for (const row of rows) plan[method](output, row);
  };
  return { result, call: transformAll };
}

nd.configure({ threads: 1 });
console.log("Microseconds for a call; then the lead over the fastest peer.");
printRow("", [...COLUMNS, "lead"], NAME_WIDTH);
const leads = [];
for (const task of choose(CASES)) {
  const { name, call, dtype, shape, target } = task;
  const values = valuesFor(task);
  const fftJs = inFftJs(task, values);
  const contenders = {
    ndwasm: inLibrary(() => nd.zeros(shape, { dtype }), nd[call], values),
    "numpy-ts": inLibrary(() => np.zeros(shape, dtype), np.fft[call], values),
    ...(fftJs && { "fft.js": fftJs }),
  };
  const tolerance = TOLERANCE[values instanceof Float32Array ? "float32" : "float64"];
  for (const [library, { result }] of Object.entries(contenders)) {
    checkAgreement(`${name} in ${library}`, result, contenders.ndwasm.result, tolerance);
  }
  const seconds = await timeInTurns(contenders);
  for (const { input } of Object.values(contenders)) input?.dispose();
  const { ndwasm, ...peers } = seconds;
  const lead = ratio(least(Object.values(peers)), ndwasm);
  leads.push({ name, lead, target });
  const cells = COLUMNS.map((column) => (column in seconds ? scaled(seconds[column], 1e6) : "-"));
  printRow(name, [...cells, lead], NAME_WIDTH);
}
for (const { name, lead, target } of leads) checkTarget(name, lead, { atLeast: target });
