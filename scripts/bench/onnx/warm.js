// Warm runs of a model, by contenders that each have a process.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { serialize } from "node:v8";
import { cachePath } from "../measure.js";
import { timeProcesses } from "../processes.js";
import { EXPORTED_MODELS, MODELS } from "./models.js";

const CONTENDER = join(import.meta.dirname, "contender.js");
/** V8 takes a second or two to optimize the peer's code, which until then is several times slower. */
const WARM_UP_MS = 4000;
const TOLERANCE = 1e-4;
/** Quantization amplifies rounding, so there only the direction of the result has to agree. */
const LEAST_COSINE = 0.99;

function checkOutputs(label, actual, expected, isQuantized) {
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
  for (const [name, wanted] of Object.entries(expected)) {
    const got = actual[name];
    const agrees = isQuantized
      ? dot(got, wanted) / Math.sqrt(dot(got, got) * dot(wanted, wanted)) >= LEAST_COSINE
      : wanted.every((value, at) => Math.abs(got[at] - value) <= TOLERANCE * Math.max(1, Math.abs(value)));
    if (!agrees || got.length !== wanted.length) throw new Error(`${label}: the output ${name} is wrong`);
  }
}

/** A model whose task is in a file. `commandFor` gives Node's arguments for a contender. */
export function prepareModel(name) {
  const model = (MODELS[name] ?? EXPORTED_MODELS[name])();
  const taskFile = cachePath(`onnx-${name}.bin`);
  writeFileSync(taskFile, serialize({ path: model.path, inputs: model.inputs }));
  return { ...model, name, commandFor: (library, threads, dist) => [CONTENDER, library, threads, taskFile, dist] };
}

/** Seconds for each command. Outputs must match the recorded ones or, if there are none, the last contender's. */
export function timeWarm({ name, recorded, isQuantized }, commands, warmUpMs = WARM_UP_MS) {
  const [[, , threads]] = commands;
  function check(outputs) {
    for (const [at, [, library]] of commands.entries()) {
      checkOutputs(`${library} on ${name}`, outputs[at], recorded ?? outputs.at(-1), isQuantized);
    }
  }
  return timeProcesses(
    commands.map((command) => ({ command })),
    check,
    { threads, warmUpMs, turns: 9, turnMs: 120 },
  );
}
