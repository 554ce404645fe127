// `ndwasm convert`: one file into another format. Whatever the new format cannot hold is named on standard error.
import { Command, Option } from "commander";
import { TYPES } from "../dtype.js";
import type { Word2VecFormat } from "../embeddings/files/formats.js";
import { saveVectors } from "../embeddings/files/write.js";
import { headerAt } from "../embeddings/training/checkpoint.js";
import { WordVectors } from "../embeddings/vectors.js";
import { NdError, show } from "../errors.js";
import { ARRAY_FORMATS, arrayFormatOf, holdsOneArray, save, saveUnchanging } from "../io/save.js";
import type { ArrayFormat, Storable } from "../io/storable.js";
import { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { type Selection, withSelection } from "./any-file.js";
import { examples, sourceOf } from "./arguments.js";
import { type Loaded, loadMembers, matrixOf } from "./members.js";
import { isModelPath, openVectors } from "./open-vectors.js";
import { warn } from "./output.js";
import { checkOutput } from "./overwriting.js";
import { interruptibly } from "./signals.js";

type Format = ArrayFormat | Word2VecFormat;

interface ConvertOptions extends Selection {
  format?: Format;
  compress?: boolean;
}

/** Whether the members are one list of strings and one matrix with a row for each. */
function areVectors({ arrays, strings }: Loaded): boolean {
  const [[matrix], [keys]] = [arrays.values(), strings.values()];
  return (
    arrays.size === 1 &&
    strings.size === 1 &&
    matrix.ndim === 2 &&
    matrix.shape[0] === keys.length &&
    matrix.shape[1] > 0
  );
}

function vectorsOf(loaded: Loaded): WordVectors {
  if (!areVectors(loaded)) {
    throw new NdError("argument", "convert: word vectors need one list of strings, and one matrix with a row for each");
  }
  const [[matrix], [keys]] = [loaded.arrays.values(), loaded.strings.values()];
  const rows = new Map(keys.map((key, row) => [key, row]));
  const repeated = keys.find((key, row) => rows.get(key) !== row);
  if (repeated !== undefined) throw new NdError("argument", `convert: the key ${show(repeated)} has more than one row`);
  if (matrix.type !== TYPES.float32) warn(`the ${matrix.dtype} matrix is written as float32`);
  const isReady = matrix.type === TYPES.float32 && matrix.layout.isPackedIn("c");
  return new WordVectors(rows, isReady ? matrix.view(matrix.layout) : matrix.copyAs(TYPES.float32, "c"));
}

/** The members in the file's own order. */
function inOrder({ arrays, strings, names }: Loaded): Map<string, Storable> {
  return new Map(
    names.flatMap((name) => {
      const member = arrays.get(name) ?? strings.get(name);
      return member ? [[name, member] as const] : [];
    }),
  );
}

/** Members as a table, in which a matrix gives the columns `name.0`, `name.1` and so on. They are views of it. */
function columnsOf(members: ReadonlyMap<string, Storable>): Map<string, Storable> {
  const columns = [...members].flatMap(([name, member]): [string, Storable][] =>
    member instanceof NDArray && member.ndim === 2
      ? Array.from({ length: member.shape[1] }, (_, index) => [`${name}.${index}`, member.slice(":", index)])
      : [[name, member]],
  );
  const table = new Map(columns);
  const repeated = columns.find(([name, column]) => table.get(name) !== column);
  if (repeated) throw new NdError("argument", `convert: two columns would be called ${show(repeated[0])}`);
  return table;
}

async function saveTable(output: string, loaded: Loaded): Promise<void> {
  const members = inOrder(loaded);
  const [first] = members.values();
  const isPlain = members.size === 1 && first instanceof NDArray && !loaded.areColumns;
  // The views of `columnsOf` are needed only until `save` has copied them, which it does at the call.
  await scope(() => [save(output, isPlain ? first : columnsOf(members), { format: "csv" })])[0];
}

async function saveMembers(output: string, format: ArrayFormat, loaded: Loaded, compress?: boolean): Promise<void> {
  if (format === "csv") return saveTable(output, loaded);
  const { arrays, strings, areColumns } = loaded;
  const keepsStrings = format === "npz" || (format === "npy" && arrays.size === 0);
  for (const name of keepsStrings ? [] : strings.keys()) {
    warn(`${show(name)} is left out: it holds strings, which only .npz keeps beside arrays`);
  }
  const members =
    areColumns && keepsStrings
      ? inOrder(loaded)
      : new Map<string, Storable>([...(keepsStrings ? strings : []), ...arrays]);
  if (members.size === 0 && strings.size + arrays.skipped.size > 0) {
    throw new NdError("unsupported", `convert: nothing in the file can be written as ${format}`);
  }
  const isSingle = holdsOneArray(format);
  if (isSingle && areColumns && arrays.size > 1) {
    using matrix = matrixOf("convert", arrays);
    return await saveUnchanging(output, matrix, { format });
  }
  if (isSingle && members.size !== 1) {
    const advice = `choose one of ${show([...members.keys()])} with ${areColumns ? "--columns" : "--member"}, or convert to .npz`;
    throw new NdError("argument", `convert: ${format} holds one array; ${advice}`);
  }
  const metadata = format === "safetensors" && Object.keys(arrays.metadata).length > 0 ? arrays.metadata : undefined;
  await saveUnchanging(output, isSingle ? [...members.values()][0] : members, { format, compress, metadata });
}

async function convert(input: string, output: string, options: ConvertOptions): Promise<void> {
  const named = options.format ?? (/\.(txt|vec)$/i.test(output) ? "text" : arrayFormatOf(output));
  if (named === undefined) {
    const advice = "end it in .npy, .npz, .safetensors, .csv, .nd4j, .bin, .txt or .vec, or give --format";
    throw new NdError("argument", `convert: cannot tell a format from the name ${JSON.stringify(output)}; ${advice}`);
  }
  if (options.compress && named !== "npz") throw new NdError("argument", "convert: --compress is for .npz");
  await checkOutput(output, [sourceOf(input)]);
  const isWord2Vec = named === "text" || named === "binary" || (options.format === undefined && /\.bin$/i.test(output));
  if (isWord2Vec && options.member === undefined && isModelPath(input) && (await headerAt(input))) {
    using vectors = (await openVectors(input, options)).vectors;
    warn("only the model's vectors are kept");
    return await interruptibly(saveVectors(output, vectors, { format: named === "text" ? named : "binary" }));
  }
  const loaded = await loadMembers("convert", input, options);
  using arrays = loaded.arrays;
  const format = options.format === undefined && /\.bin$/i.test(output) && areVectors(loaded) ? "binary" : named;
  for (const [name, reason] of arrays.skipped) warn(`${show(name)} is left out: it ${reason}`);
  if (format !== "safetensors" && Object.keys(arrays.metadata).length > 0) {
    warn(`the metadata is left out: ${format} has none`);
  }
  if (format === "text" || format === "binary") {
    using vectors = vectorsOf(loaded);
    await interruptibly(saveVectors(output, vectors, { format }));
  } else {
    await interruptibly(saveMembers(output, format, loaded, options.compress));
  }
}

export function convertCommand(): Command {
  const command = new Command("convert")
    .description("write a file of arrays, a table or word vectors in another format")
    .argument(
      "<input>",
      "NumPy, safetensors, ND4J, CSV, word vectors, a fastText model or an index: a path, a URL, or - for standard input",
    )
    .argument(
      "<output>",
      ".npy, .npz, .safetensors, .csv, .nd4j, .txt, .vec, or .bin: word2vec for word vectors, otherwise ND4J",
    )
    .addOption(
      new Option("--format <format>", "the format to write (default: by the output's name)").choices([
        ...ARRAY_FORMATS,
        "text",
        "binary",
      ]),
    )
    .option("--compress", "deflate the members of an .npz");
  return withSelection(command)
    .addHelpText(
      "after",
      examples(
        "ndwasm convert model.safetensors model.npz",
        "ndwasm convert model.zip weights.npy --member coefficients.bin",
        "ndwasm convert glove.6B.zip glove.bin --member glove.6B.100d.txt --limit 50000",
        "ndwasm convert measurements.csv matrix.npy --columns height,weight",
        "ndwasm convert vectors.bin vectors.npz",
      ),
    )
    .action(convert);
}
