// The first check of the options of a call to train. Settings are checked later, when an earlier model's are known.
import { checkBoolean, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkSignal } from "../io/abort.js";
import { createDecoder } from "../io/decoder.js";
import type { FieldOptions } from "./corpus/documents.js";
import type { Input } from "./corpus/files.js";
import type { CommonTrainOptions } from "./options.js";
import { checkPhrases } from "./phrases/settings.js";
import { checkSubwords, DEFAULTS, type Settings } from "./training/settings.js";

export type Options = CommonTrainOptions & FieldOptions & Partial<Pick<Settings, "subwords" | "phrases">>;

const SETTING_NAMES = Object.keys(DEFAULTS).filter((name) => name !== "trainWords" && name !== "subwords");
const TEXT_OPTIONS = ["tokenizer", "keepCase", "encoding", "skipInvalid", "extensions"];
const RUN_OPTIONS = ["onProgress", "signal", "checkpoint", "resume", "from"];

export function optionNamesWith(ownOptions: readonly string[]): string[] {
  return [...SETTING_NAMES, ...TEXT_OPTIONS, ...RUN_OPTIONS, ...ownOptions];
}

/** The options as they are at the call, so that the caller may change the object for its next one. */
export function readOptions(caller: string, ownOptions: readonly string[], given: CommonTrainOptions): Options {
  const names = optionNamesWith(ownOptions) as (keyof CommonTrainOptions)[];
  checkOptions(caller, given, names);
  const options: Options = Object.fromEntries(names.map((name) => [name, given[name]]));
  const { encoding = "utf-8", skipInvalid = false, onProgress, signal, checkpoint, resume, from } = options;
  const refuse = (name: string, expected: string, value: unknown): never => {
    throw new NdError("argument", `${caller}: ${name} must be ${expected}, got ${show(value)}`);
  };
  if (options.subwords !== undefined) options.subwords = checkSubwords(caller, options.subwords);
  if (options.phrases !== undefined) options.phrases = checkPhrases(caller, options.phrases);
  createDecoder(encoding);
  checkBoolean(`${caller}: skipInvalid`, skipInvalid);
  for (const name of ["tagField", "textField"] as const) {
    if (options[name] !== undefined && typeof options[name] !== "string") refuse(name, "a string", options[name]);
  }
  if (onProgress !== undefined && typeof onProgress !== "function") refuse("onProgress", "a function", onProgress);
  checkSignal(caller, signal);
  if (resume !== undefined && from !== undefined)
    throw new NdError("argument", `${caller}: give resume or from, not both`);
  if (!["undefined", "string", "function"].includes(typeof checkpoint))
    refuse("checkpoint", "a path or a function", checkpoint);
  return options;
}

/** Refuses the options of files for a corpus that is a list. */
export function checkAppliesTo(caller: string, input: Input, options: Options): void {
  const stray = (["encoding", "skipInvalid", "extensions"] as const).find((name) => options[name]);
  if ("files" in input || stray === undefined) return;
  const advice = "a list holds the texts themselves, so for several files pass { files: [...] }";
  throw new NdError("argument", `${caller}: ${stray} applies only to files; ${advice}`);
}
