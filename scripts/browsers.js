// How the tests and benchmarks find and start browsers.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Playwright itself turns off the browser's background traffic. */
export const CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"];

/** The path of a program on PATH, or undefined. */
export function findProgram(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}
