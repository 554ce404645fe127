#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, type OutputConfiguration } from "commander";
import { withoutPasswords } from "../cluster/url.js";
import { NdError } from "../errors.js";
import { printable } from "./output.js";

/** Each is loaded only if it is needed, since loading them all takes longer than most of them run. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["train", async () => (await import("./train.js")).trainCommand()],
  ["train-documents", async () => (await import("./train.js")).trainDocumentsCommand()],
  ["index", async () => (await import("./index-vectors.js")).indexCommand()],
  ["worker", async () => (await import("./worker.js")).workerCommand()],
  ["similar", async () => (await import("./similar.js")).similarCommand()],
  ["similarity", async () => (await import("./similar.js")).similarityCommand()],
  ["infer", async () => (await import("./infer.js")).inferCommand()],
  ["evaluate", async () => (await import("./evaluate.js")).evaluateCommand()],
  ["inspect", async () => (await import("./inspect.js")).inspectCommand()],
  ["convert", async () => (await import("./convert.js")).convertCommand()],
  ["run", async () => (await import("./run.js")).runCommand()],
]);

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
const named = COMMANDS.get(process.argv[2]);
for (const load of named ? [named] : COMMANDS.values()) program.addCommand((await load()).configureOutput(output));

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
