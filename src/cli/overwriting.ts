// What a command must never replace: a file that it reads, by whatever name, or a run that has yet to be finished.
import { fstatSync, statSync } from "node:fs";
import { headerAt } from "../embeddings/training/checkpoint.js";
import { NdError } from "../errors.js";
import { arrayFormatOf } from "../io/save.js";
import { checkCanWrite } from "../io/sink.js";
import { nameOf, pathOf, type Source } from "../io/source.js";

/** The same for every name of one file. Undefined for what a write does not replace, such as a pipe or nothing. */
function identityOf(source: Source): string | undefined {
  const path = pathOf(source);
  if (path === undefined && source !== process.stdin) return undefined;
  try {
    const status =
      path === undefined ? fstatSync(process.stdin.fd, { bigint: true }) : statSync(path, { bigint: true });
    return status.isFile() ? `${status.dev}:${status.ino}` : undefined;
  } catch {
    // Reading or writing it will say what is wrong.
    return undefined;
  }
}

export function isSameFile(first: Source, second: Source): boolean {
  const identity = identityOf(first);
  return identity !== undefined && identity === identityOf(second);
}

export function cannotWrite(output: string, reason: string): NdError {
  return new NdError("argument", `cannot write ${JSON.stringify(output)}: ${reason}`);
}

/** The input that writing `output` would replace, if any. */
export function inputAt(output: string, inputs: readonly Source[]): Source | undefined {
  const identity = identityOf(output);
  return identity === undefined ? undefined : inputs.find((input) => identityOf(input) === identity);
}

export function checkIsNoInput(output: string, inputs: readonly Source[]): void {
  const input = inputAt(output, inputs);
  if (input === undefined) return;
  const alias = input === output ? "" : `, as ${input === process.stdin ? "standard input" : nameOf(input)}`;
  throw cannotWrite(output, `it is also an input${alias}`);
}

async function isUnfinishedCheckpoint(path: string): Promise<boolean> {
  const header = identityOf(path) === undefined ? undefined : await headerAt(path);
  return header !== undefined && header.position.epoch < header.settings.epochs;
}

/** Refuses now, before any work, an output that cannot or must not be written. */
export async function checkOutput(output: string, inputs: readonly Source[]): Promise<void> {
  checkIsNoInput(output, inputs);
  if (await isUnfinishedCheckpoint(output)) {
    const advice = `finish its training with --resume ${output}, or delete it to start again`;
    throw cannotWrite(output, `it is the checkpoint of an unfinished run; ${advice}`);
  }
  await checkCanWrite(output);
}

/** `checkOutput` for a file of arrays, whose name must also say its format. */
export async function checkArrayOutput(output: string, inputs: readonly Source[]): Promise<void> {
  await checkOutput(output, inputs);
  if (arrayFormatOf(output) === undefined)
    throw cannotWrite(output, "end its name in .npy, .npz, .safetensors or .csv");
}
