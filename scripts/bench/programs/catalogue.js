// The programs are the files in examples/. Each exports:
//   inputs(draw)        its inputs, in the order of the arguments below
//   ndwasm, jax         the program, which gives an array or a list of them
//   loop, loopResults   the hand-written loop, and the typed arrays that it is given after its inputs, to write into
//   isComputeBound      whether arithmetic limits it and memory does not, so that a second thread should help
//
// JavaScript computes in float64, so a loop first widens any float32 input that it reads many times over.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { seededInputs } from "../inputs.js";

export const PROGRAM_NAMES = readdirSync(join(import.meta.dirname, "examples")).map((file) => basename(file, ".js"));

export async function loadProgram(name) {
  const program = await import(`./examples/${name}.js`);
  return { ...program, inputs: program.inputs(seededInputs()) };
}
