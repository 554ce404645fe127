// A file of any family as named arrays and lists of strings, which is how `convert` and `index` take it.
import type { LoadedVectors } from "../embeddings/files/table.js";
import { NdError, show } from "../errors.js";
import type { Table } from "../io/csv/table.js";
import { gather, type Members, NamedArrays, type Walk } from "../io/named.js";
import type { Reading } from "../io/reading.js";
import { packedLayout } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { copyRegion } from "../ndarray/transfer.js";
import type { VectorIndex } from "../search/vector-index.js";
import { readAnyFile, type Selection } from "./any-file.js";
import { warn } from "./output.js";

export interface Loaded extends Pick<Members, "arrays" | "strings" | "names"> {
  /** Whether the members are the columns of a CSV file. */
  areColumns?: boolean;
}

function membersOfWalk(walk: Walk): Reading<Loaded> {
  const warning: Walk = (visit) =>
    walk((entry) => {
      const isReshaped = entry.kind === "strings" && entry.stored.layout.shape.length !== 1;
      if (isReshaped) warn(`the strings of ${show(entry.name)} become a flat list`);
      return visit(entry);
    });
  return gather(warning, ["array", "strings"]);
}

/** Word vectors as members: the form in which they go to an .npz, and in which they come back from one. */
function membersOfVectors(vectors: LoadedVectors): Loaded {
  using held = vectors;
  held.report.warnings.forEach(warn);
  if (held.report.format === "fasttext") warn("only the known words' vectors are kept, without subwords or labels");
  if (held.wordCounts) warn("the words' counts are left out");
  const arrays = new NamedArrays().set("vectors", held.matrix.view(held.matrix.layout));
  return { arrays, strings: new Map([["keys", [...held.keys]]]), names: ["keys", "vectors"] };
}

function membersOfIndex(loaded: VectorIndex): Loaded {
  using index = loaded;
  if (index.metric === "cosine") warn("an index by cosine keeps only directions, so each vector has length 1");
  if (!index.isExact) warn("a large index keeps a byte for each number, so the vectors are rounded");
  const arrays = new NamedArrays().set("vectors", index.vectors());
  return { arrays, strings: new Map([["keys", index.keys()]]), names: ["keys", "vectors"] };
}

function membersOfTable(table: Table): Loaded {
  const members = { arrays: new NamedArrays(), strings: new Map<string, string[]>(), names: [...table.keys()] };
  for (const [name, column] of table) {
    if (column instanceof NDArray) members.arrays.set(name, column);
    else members.strings.set(name, column);
  }
  return { ...members, areColumns: true };
}

/** The arrays are the caller's to dispose. */
export function loadMembers(command: string, file: string, selection: Selection): Promise<Loaded> {
  return readAnyFile(command, file, selection, {
    arrays: membersOfWalk,
    vectors: membersOfVectors,
    index: membersOfIndex,
    table: membersOfTable,
  });
}

/** The columns of numbers side by side. */
export function matrixOf(command: string, columns: ReadonlyMap<string, NDArray>): NDArray {
  const [[firstName, first]] = columns;
  for (const [name, { dtype }] of columns) {
    if (dtype === first.dtype) continue;
    const clash = `${show(firstName)} is ${first.dtype} and ${show(name)} is ${dtype}`;
    throw new NdError("dtype", `${command}: a matrix has one dtype, but ${clash}; give --columns or --dtype`);
  }
  const matrix = NDArray.allocate(first.type, packedLayout([first.size, columns.size]));
  [...columns.values()].forEach((column, index) => {
    using target = matrix.slice(":", index);
    copyRegion(command, target, column);
  });
  return matrix;
}
