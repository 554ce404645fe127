#!/usr/bin/env node
import { createRequire } from "node:module";
import process from "node:process";
import { Command, type OutputConfiguration } from "commander";
import { withoutPasswords } from "../cluster/url.js";
import { NdError } from "../errors.js";
import { convertCommand } from "./convert.js";
import { evaluateCommand } from "./evaluate.js";
import { indexCommand } from "./index-vectors.js";
import { inspectCommand } from "./inspect.js";
import { printable } from "./output.js";
import { runCommand } from "./run.js";
import { inferCommand, similarCommand, similarityCommand } from "./search.js";
import { trainCommand, trainDocumentsCommand } from "./train.js";
import { workerCommand } from "./worker.js";

// Commander repeats in its errors what it was given, and so does the library if a URL is taken for a file.
const output: OutputConfiguration = {
  outputError: (message, write) => write(withoutPasswords(message).split("\n").map(printable).join("\n")),
};

const program = new Command("ndwasm")
  .configureOutput(output)
  // Otherwise the program would take the value of a command's flag, such as "-Very nice", for a flag of its own.
  .enablePositionalOptions()
  .description("Arrays, embeddings and models on WebAssembly SIMD and threads.")
  .version(createRequire(import.meta.url)("ndwasm/package.json").version);
for (const command of [
  trainCommand,
  trainDocumentsCommand,
  indexCommand,
  workerCommand,
  similarCommand,
  similarityCommand,
  inferCommand,
  evaluateCommand,
  inspectCommand,
  convertCommand,
  runCommand,
]) {
  program.addCommand(command().configureOutput(output));
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.stderr.write(`error: cannot write the output: ${error.message}\n`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
});
// A warning that nobody can read is no reason to lose the work.
process.stderr.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof NdError)) throw error;
  process.stderr.write(`error: ${printable(withoutPasswords(error.message))}\n`);
  process.exitCode = 1;
}
