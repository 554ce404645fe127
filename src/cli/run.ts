// `ndwasm run`: an ONNX model on the arrays in a file.
import { Command } from "commander";
import { type Feeds, type Graph, type ProfileRow, Session } from "../graph/index.js";
import { loadAll } from "../io/load.js";
import { arrayFormatOf, holdsOneArray, save } from "../io/save.js";
import { showShape } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { readOnnx } from "../onnx/load.js";
import { examples, sourceOf, threadsOption } from "./arguments.js";
import { print } from "./output.js";
import { checkArrayOutput, checkIsNoInput } from "./overwriting.js";
import { interruptibly } from "./signals.js";

interface RunFlags {
  output?: string;
  only?: string[];
  profile?: boolean;
}

const PROFILED_RUNS = 10;

function showProfile(rows: readonly ProfileRow[]): string[] {
  const total = rows.reduce((sum, row) => sum + row.milliseconds, 0);
  return rows.map(({ op, calls, milliseconds }) => {
    const share = `${((100 * milliseconds) / total).toFixed(1)}%`;
    return `${milliseconds.toFixed(3).padStart(10)} ms ${share.padStart(6)} ${String(calls).padStart(5)} × ${op}`;
  });
}

/** A lone array that was saved without a name can be meant only for a lone input. */
function feedsFor({ inputs }: Graph, arrays: ReadonlyMap<string, NDArray>): Feeds {
  const unnamed = inputs.length === 1 && arrays.size === 1 && arrays.get("arr_0");
  return unnamed ? new Map([[inputs[0].name, unnamed]]) : arrays;
}

async function run(model: string, inputs: string | undefined, { output, only, profile }: RunFlags): Promise<void> {
  if (output !== undefined)
    await checkArrayOutput(output, (inputs === undefined ? [model] : [model, inputs]).map(sourceOf));
  const loaded = await readOnnx(sourceOf(model));
  using graph = loaded.graph;
  if (output !== undefined) checkIsNoInput(output, loaded.externalFiles);
  using session = new Session(graph);
  using arrays = inputs === undefined ? undefined : await loadAll(sourceOf(inputs));
  const feeds = arrays && feedsFor(graph, arrays);
  const results = session.run(feeds, { outputs: only });
  if (output !== undefined) {
    const [first, second] = Object.values(results);
    const contents = holdsOneArray(arrayFormatOf(output)) && !second ? first : results;
    await interruptibly(save(output, contents));
  }
  const lines = Object.entries(results).map(([name, { dtype, shape }]) => `${name}: ${dtype} ${showShape(shape)}`);
  if (profile) lines.push("", ...showProfile(session.profile(feeds, { outputs: only, runs: PROFILED_RUNS })));
  print(lines);
}

export function runCommand(): Command {
  return new Command("run")
    .description("run an ONNX model, and list its outputs")
    .argument("<model>", 'the path or URL of an .onnx file, or "-" for standard input')
    .argument(
      "[inputs]",
      'an .npz or safetensors file of arrays named after the inputs, an .npy for a lone input, or "-" for standard input',
    )
    .option("-o, --output <file>", "write the outputs to an .npz or .safetensors file, or a lone one to an .npy")
    .option("--only <names...>", "compute only these outputs")
    .option("--profile", `print the time of each kind of op, averaged over ${PROFILED_RUNS} more runs`)
    .addOption(threadsOption())
    .addHelpText(
      "after",
      examples(
        "ndwasm run model.onnx inputs.npz -o outputs.npz",
        "ndwasm run model.onnx inputs.npz --profile --threads 1",
      ),
    )
    .action(run);
}
