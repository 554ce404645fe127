// `ndwasm inspect`: what a file holds.
import { Command } from "commander";
import { readAnyFile, type Selection, withSelection } from "./any-file.js";
import { examples } from "./arguments.js";
import { describeArrays, describeIndex, describeTable, describeVectors } from "./describe.js";
import { jsonOption, report } from "./output.js";

async function inspect(file: string, options: Selection & { json?: boolean }): Promise<void> {
  const { facts, lines } = await readAnyFile("inspect", file, options, {
    arrays: describeArrays,
    vectors: describeVectors,
    index: describeIndex,
    table: describeTable,
    model: async (model) => (await import("./describe-onnx.js")).describeOnnx(model),
  });
  const [summary, ...details] = lines;
  report(options.json, facts, [`${file}: ${summary}`, ...details.map((line) => `  ${line}`)]);
}

export function inspectCommand(): Command {
  const command = new Command("inspect")
    .description("show a file's format, and the names, shapes, dtypes and first values in it")
    .argument(
      "<file>",
      "NumPy, safetensors, ND4J, CSV, word vectors, an index or ONNX: a path, a URL, or - for standard input",
    )
    .addOption(jsonOption());
  return withSelection(command)
    .addHelpText(
      "after",
      examples(
        "ndwasm inspect weights.npz",
        "ndwasm inspect model.safetensors --json",
        "ndwasm inspect sales.csv --decimal ,",
        "ndwasm inspect model.onnx",
        "ndwasm inspect cc.en.300.vec.gz --limit 1000",
      ),
    )
    .action(inspect);
}
