// Results on standard output, for people or for programs.
import process from "node:process";
import { Option } from "commander";
import { printable } from "./arguments.js";

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function report(asJson: boolean | undefined, result: unknown, lines: readonly string[]): void {
  const text = asJson ? [JSON.stringify(result)] : lines.map(printable);
  process.stdout.write(text.map((line) => `${line}\n`).join(""));
}
