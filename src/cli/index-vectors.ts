// `ndwasm index`: a file of vectors into an index that `ndwasm similar` and `VectorIndex.load` open.
import { Command, Option } from "commander";
import { readLines } from "../embeddings/corpus/text.js";
import { headerAt } from "../embeddings/training/checkpoint.js";
import { NdError, show } from "../errors.js";
import { isRereadable } from "../io/source.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { METRIC_NAMES, type MetricName } from "../search/space.js";
import { VectorIndex } from "../search/vector-index.js";
import { type Selection, withSelection } from "./any-file.js";
import { examples, sourceOf, threadsOption } from "./arguments.js";
import { type Loaded, loadMembers, matrixOf } from "./members.js";
import { openVectors, wordsOption } from "./open-vectors.js";
import { jsonOption, report, warn } from "./output.js";
import { checkOutput } from "./overwriting.js";
import { barOf, ProgressBar } from "./progress-bar.js";
import { interruptibly } from "./signals.js";

interface IndexFlags extends Selection {
  output: string;
  metric?: MetricName;
  keys?: string;
  keyColumn?: string;
  from?: string;
  words?: boolean;
  json?: boolean;
}

/** A matrix that is the holder's to dispose, and the keys of its rows if the file has them. */
interface Rows {
  matrix: NDArray;
  keys?: readonly string[];
}

/** The column of keys is read as text, even if it holds numbers. */
function withKeyColumn(flags: IndexFlags): Selection {
  const { keyColumn, columns } = flags;
  if (keyColumn === undefined) return flags;
  return { ...flags, columns: columns && [keyColumn, ...columns], dtype: { [keyColumn]: "string" } };
}

/** A first column of ids would otherwise become one more dimension, and outweigh all the others. */
function checkHasNoIds({ arrays, names: [name] }: Loaded): void {
  const values = arrays.get(name)?.toTypedArray() ?? [];
  const areIntegers = Array.from(values as ArrayLike<unknown>, Number).every(Number.isInteger);
  if (values.length < 2 || !areIntegers || new Set<unknown>(values).size < values.length) return;
  const advice = "if it has the keys, give --key-column; otherwise list the columns to use with --columns";
  throw new NdError("argument", `index: the column ${show(name)} may be ids, since its integers all differ; ${advice}`);
}

function rowsOf({ arrays, strings, areColumns }: Loaded): Rows {
  const [[first], [keys]] = [arrays.values(), strings.values()];
  if (areColumns && first && strings.size <= 1) return { matrix: matrixOf("index", arrays), keys };
  if (arrays.size === 1 && first.ndim === 2 && strings.size <= 1) return { matrix: first.view(first.layout), keys };
  const advice = `choose with ${areColumns ? "--columns" : "--member"}`;
  throw new NdError("argument", `index: expected one matrix, and at most one list of keys beside it; ${advice}`);
}

async function openRows(input: string, flags: IndexFlags): Promise<Rows> {
  if (input !== "-" && (await isRereadable(input)) && flags.member === undefined && (await headerAt(input))) {
    const { matrix, keys } = (await openVectors(input, flags)).vectors;
    return { matrix, keys };
  }
  if (flags.words) throw new NdError("argument", "index: --words is for a model of documents");
  const loaded = await loadMembers("index", input, withKeyColumn(flags));
  using _arrays = loaded.arrays;
  if (loaded.areColumns && flags.columns === undefined) checkHasNoIds(loaded);
  return rowsOf(loaded);
}

async function keysFor({ matrix, keys }: Rows, flags: IndexFlags): Promise<readonly string[]> {
  if (flags.keys !== undefined) {
    const lines: string[] = [];
    for await (const [line] of readLines(sourceOf(flags.keys), "utf-8")) lines.push(line);
    return lines;
  }
  // Row numbers would replace the vectors that the index has under them.
  if (!keys && flags.from !== undefined)
    throw new NdError("argument", "index: to add a matrix with --from, give --keys");
  return keys ?? Array.from({ length: matrix.shape[0] }, (_, row) => String(row));
}

async function startingIndex({ from, metric }: IndexFlags, dim: number): Promise<VectorIndex> {
  if (from === undefined) return new VectorIndex({ dim, metric });
  const index = await VectorIndex.load(sourceOf(from));
  if (metric === undefined || metric === index.metric) return index;
  throw new NdError("argument", `index: --metric is ${metric}, but the index that --from names has ${index.metric}`);
}

async function build(input: string, flags: IndexFlags): Promise<void> {
  const { output, json } = flags;
  const start = performance.now();
  await checkOutput(output, [input, ...(flags.keys === undefined ? [] : [flags.keys])].map(sourceOf));
  const rows = await openRows(input, flags);
  using matrix = rows.matrix;
  const keys = await keysFor(rows, flags);
  const repeats = keys.length - new Set(keys).size;
  if (repeats > 0) warn(`rows that are left out because a later one has the same key: ${repeats}`);
  using index = await startingIndex(flags, matrix.shape[1]);
  {
    using bar = new ProgressBar();
    await index.add(keys, matrix, { onProgress: ({ fraction }) => bar.show(() => barOf(fraction)) });
  }
  await interruptibly(index.save(output));
  const { size, dim, metric, isExact } = index;
  const seconds = (performance.now() - start) / 1000;
  report(json, { output, size, dim, metric, isExact, seconds }, [
    `Wrote an index of ${size} vectors of ${dim} dimensions to ${output} in ${seconds.toFixed(1)} s.`,
  ]);
}

export function indexCommand(): Command {
  const command = new Command("index")
    .description("build an index of vectors, which similar searches without comparing them all")
    .argument("<vectors>", "word vectors, a model, a matrix or a table: a path, a URL, or - for standard input")
    .addOption(new Option("-o, --output <file>", "the index, which is an .npz").makeOptionMandatory())
    .addOption(new Option("--metric <name>", "how vectors are compared (default: cosine)").choices(METRIC_NAMES))
    .option("--keys <file>", "a key for each row, one to a line (default: the file's own, or else the rows' numbers)")
    .addOption(
      new Option("--key-column <name>", "a CSV file's column of keys (default: its one column of text)").conflicts([
        "keys",
        "dtype",
      ]),
    )
    .option("--from <index>", "add to this index; it may be the output")
    .addOption(wordsOption())
    .addOption(threadsOption())
    .addOption(jsonOption());
  return withSelection(command)
    .addHelpText(
      "after",
      examples(
        "ndwasm index vectors.bin -o index.npz",
        "ndwasm index sentences.npy --keys ids.txt -o index.npz",
        "ndwasm index more.npy --keys more-ids.txt --from index.npz -o index.npz",
      ),
    )
    .action(build);
}
