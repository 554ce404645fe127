// What the commands' arguments have in common.
import { InvalidArgumentError, Option } from "commander";
import type { Source } from "../io/source.js";
import { configure } from "../runtime/runtime.js";

/** Ranges are the library's to check. */
export function parseNumber(text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  if (Number.isNaN(value)) throw new InvalidArgumentError("Expected a number.");
  return value;
}

export function sourceOf(argument: string): Source {
  return argument === "-" ? process.stdin : argument;
}

/** Takes effect as it is parsed. */
export function threadsOption(): Option {
  return new Option("--threads <n>", "threads to use (default: one for each core)").argParser((text) => {
    configure({ threads: parseNumber(text) });
  });
}

export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  ${command}`).join("\n")}`;
}
