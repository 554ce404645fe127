// Results on standard output, for people or for programs; warnings on standard error.
import { Option } from "commander";

/** A key from a file as a terminal may show it: control characters are spelt out, not obeyed. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** JSON leaves U+007F to U+009F as they are, and a terminal obeys those too. */
function printableJson(value: unknown): string {
  const spell = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/\p{Cc}/gu, spell);
}

export function warn(warning: string): void {
  process.stderr.write(`warning: ${printable(warning)}\n`);
}

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(""));
}

export function report(asJson: boolean | undefined, result: unknown, lines: readonly string[]): void {
  if (asJson) process.stdout.write(`${printableJson(result)}\n`);
  else print(lines);
}
