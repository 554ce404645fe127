#!/usr/bin/env node
import process from "node:process";
import { Command } from "commander";
import { NdError } from "../errors.js";

const program = new Command("ndwasm").description("Arrays and word vectors on WebAssembly SIMD and threads.");

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.stderr.write(`error: cannot write the output: ${error.message}\n`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof NdError)) throw error;
  process.stderr.write(`error: ${error.message}\n`);
  process.exitCode ||= 1;
}
