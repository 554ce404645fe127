// `ndwasm infer`: a vector for each new text.
import { Command } from "commander";
import { readLines } from "../embeddings/corpus/text.js";
import { loadModel } from "../embeddings/model.js";
import { NdError } from "../errors.js";
import { save } from "../io/save.js";
import { examples, parseNumber, sourceOf, threadsOption } from "./arguments.js";
import { jsonOption, report } from "./output.js";
import { checkArrayOutput } from "./overwriting.js";
import { interruptibly } from "./signals.js";

interface InferFlags {
  input?: string;
  output?: string;
  encoding: string;
  epochs?: number;
  learningRate?: number;
  json?: boolean;
}

async function infer(path: string, given: string[], flags: InferFlags): Promise<void> {
  const { input, output, encoding, epochs, learningRate, json } = flags;
  if (output !== undefined) await checkArrayOutput(output, input === undefined ? [path] : [path, sourceOf(input)]);
  const texts = [...given];
  if (input !== undefined) for await (const [line] of readLines(sourceOf(input), encoding)) texts.push(line);
  if (texts.length === 0) throw new NdError("argument", "infer: give a text, or --input with a text on each line");
  const vectors = (await loadModel(path)).inferMany(texts, { epochs, learningRate });
  if (output === undefined) {
    const rows = vectors.toArray() as number[][];
    const lines = rows.map((row) => row.map((value) => Number(value.toPrecision(9))).join(" "));
    report(json, rows, lines);
    return;
  }
  await interruptibly(save(output, vectors));
  report(json, { output, shape: vectors.shape }, [`Wrote ${texts.length} vectors to ${output}.`]);
}

export function inferCommand(): Command {
  return new Command("infer")
    .description("give a vector for each new text, from a model of documents")
    .argument("<model>", "a model (.npz) that train-documents wrote")
    .argument("[texts...]", "the texts")
    .option("-i, --input <file>", "a file with a text on each line that is not blank, or - for standard input")
    .option("-o, --output <file>", "write the vectors as a matrix, such as an .npy")
    .option("--encoding <name>", "the input's encoding", "utf-8")
    .option("--epochs <n>", "passes over each text (default: the model's, or 20 if that is more)", parseNumber)
    .option("--learning-rate <x>", "the rate at the start (default: the model's)", parseNumber)
    .addOption(threadsOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples('ndwasm infer notes.npz "renewing a passport"', "ndwasm infer notes.npz -i queries.txt -o queries.npy"),
    )
    .action(infer);
}
