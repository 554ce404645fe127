// Models as PyTorch's exporters and ONNX Runtime's optimisers and quantisers write them, against ONNX Runtime's outputs.
// scripts/export-models.sh makes them, and scripts/exports/export.py describes the files.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { InferenceSession, Tensor } from "../../../src/ort/index.js";

const FOLDER = ".cache/exports";
const MODELS = (existsSync(FOLDER) ? readdirSync(FOLDER, { recursive: true }) : [])
  .filter((path) => path.endsWith(".npz") && !path.startsWith("benchmarks"))
  .map((path) => path.slice(0, -".npz".length))
  .sort();

/** Of an output's largest element. */
const TOLERANCE = 1e-4;
/**
 * Where activations are rounded to bytes, a last bit can flip one, and that spreads: ONNX Runtime differs from itself so
 * when its optimisations are off. There an output may be this share of the quantisation's own error from ONNX Runtime's.
 */
const SHARE_OF_QUANTISATION = 0.5;
const ROUNDS_ACTIVATIONS = /dynamic|qdq|qoperator/;
/**
 * In these, one node rounds thousands of elements the other way. ConvNeXt adds 1 to an `Erf` whose step makes each sum a
 * tie, and ONNX Runtime truncates the U-Net's linear `Resize` of bytes. They must be as near to the float model as it is.
 */
const ROUNDS_OTHERWISE = /^(convnext\/\w+\.(qdq|qoperator)|unet\/\w+\.qoperator)$/;
const OF_ITS_ERROR = 1.1;

/** A list of cases, each with tensors by role and name. */
function casesOf(name) {
  const cases = [];
  using arrays = nd.decodeAll(readFileSync(`${FOLDER}/${name}.npz`));
  for (const [key, array] of arrays) {
    const [, index, role, port] = /^(\d)\/(\w+)\/(.*)/.exec(key);
    cases[index] ??= { input: {}, optimised: {}, literal: {}, plain: {} };
    cases[index][role][port] = new Tensor(array.dtype, array.toTypedArray(), array.shape);
  }
  return cases;
}

const differences = (a, b) => Array.from(a.data, (value, at) => Math.abs(Number(value) - Number(b.data[at])));
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(Number(value))), 0);
const norm = (values) => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));

test("at least 25 architectures have been exported", (context) => {
  context.skip(MODELS.length === 0, "no exported models: run scripts/export-models.sh");
  expect(new Set(MODELS.map((name) => name.split("/")[0])).size).toBeGreaterThanOrEqual(25);
});

test.for(MODELS)("%s", async (name) => {
  const session = await InferenceSession.create(`${FOLDER}/${name}.onnx`);
  try {
    for (const [index, { input, optimised, literal, plain }] of casesOf(name).entries()) {
      const outputs = await session.run(input);
      expect(Object.keys(outputs)).toEqual(Object.keys(optimised));
      for (const [port, ours] of Object.entries(outputs)) {
        const [label, wanted] = [`${port} of case ${index}`, optimised[port]];
        const distancesOf = (tensor) => [wanted, literal[port]].map((theirs) => differences(tensor, theirs));
        const errors = distancesOf(ours);
        expect([ours.type, ours.dims], label).toEqual([wanted.type, wanted.dims]);
        const error = Math.min(...errors.map(largest)) / (largest(wanted.data) || 1);
        if (ROUNDS_OTHERWISE.test(name)) {
          const ratio = norm(differences(ours, plain[port])) / Math.max(...distancesOf(plain[port]).map(norm));
          expect(ratio, `${label}, its error over ONNX Runtime's`).toBeLessThanOrEqual(OF_ITS_ERROR);
        } else if (ROUNDS_ACTIVATIONS.test(name) && error > TOLERANCE) {
          const share = Math.min(...errors.map(norm)) / Math.min(...distancesOf(plain[port]).map(norm));
          expect(share, `${label}, as a share of the quantisation's error`).toBeLessThanOrEqual(SHARE_OF_QUANTISATION);
        } else {
          expect(error, label).toBeLessThanOrEqual(TOLERANCE);
        }
      }
    }
  } finally {
    await session.release();
  }
});
