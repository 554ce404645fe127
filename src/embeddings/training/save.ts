// Writing a model's file.
import { utf8Bytes } from "../../io/bytes.js";
import { npyPieces } from "../../io/npy.js";
import { streamed } from "../../io/outgoing.js";
import { finish, type Reading } from "../../io/reading.js";
import { writeAtomically } from "../../io/sink.js";
import { joinInSteps } from "../../io/steps.js";
import { zipPieces } from "../../io/zip/write.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { unscoped } from "../../ndarray/scope.js";
import { stringifyKeys } from "../../search/key-lists.js";
import { type GuardedTable, Snapshot } from "../snapshot.js";
import { HEADER, type Header, OWN_TOKENIZER } from "./model-file.js";
import type { State, Tables } from "./state.js";

/** The earliest version that can hold a model, so that as many releases as possible open it. */
function versionFor({ subwords, text }: State): number {
  return subwords || text.phrases ? 2 : 1;
}

/** The tables that a caller could change during a save. */
type Exposed = Partial<Record<keyof Tables, GuardedTable>>;

/** A state as it was at one moment, on its way into a file. */
class ModelWriter {
  private readonly header: Uint8Array;
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly arrays = new Map<string, NDArray>();

  constructor(
    private readonly state: State,
    exposed: Exposed,
  ) {
    const { settings, text, tables, losses, corpus, position } = state;
    const tokenizer = typeof text.tokenizer === "function" ? OWN_TOKENIZER : text.tokenizer;
    const header: Header = {
      version: versionFor(state),
      settings,
      text: { tokenizer, keepCase: text.keepCase, rules: text.rules },
      losses,
      corpus,
      position,
    };
    this.header = utf8Bytes(JSON.stringify(header));
    try {
      for (const [name, table] of Object.entries(tables))
        this.snapshots.set(name, exposed[name as keyof Tables]?.snapshot() ?? new Snapshot(table));
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** Gives the file's pieces. */
  *prepare(): Reading<Iterable<Uint8Array>> {
    const { vocabulary, tree, subwords, text } = this.state;
    const hold = (name: string, elements: Uint8Array | Int32Array | Float64Array): void => {
      this.arrays.set(
        name,
        unscoped(() => array(elements)),
      );
    };
    hold(HEADER, this.header);
    hold("words", yield* stringifyKeys(vocabulary.words));
    hold("tags", yield* stringifyKeys(vocabulary.tags));
    yield;
    hold("counts", vocabulary.counts);
    if (tree) hold("tree", tree);
    if (subwords) hold("buckets", subwords.buckets);
    if (text.phrases) {
      hold("phrase_words", yield* stringifyKeys(text.phrases.words));
      hold("phrases", yield* text.phrases.toRecords());
    }
    yield;
    const members = [
      ...[...this.arrays].map(([name, held]) => [`${name}.npy`, npyPieces(streamed(held, "c"))] as const),
      ...[...this.snapshots].map(([name, snapshot]) => [`${name}.npy`, snapshot.npyPieces()] as const),
    ];
    return zipPieces("the model", members, false);
  }

  [Symbol.dispose](): void {
    for (const part of [...this.arrays.values(), ...this.snapshots.values()]) part[Symbol.dispose]();
  }
}

export function* encodeState(state: State): Reading<Uint8Array<ArrayBuffer>> {
  using writer = new ModelWriter(state, {});
  const pieces: Uint8Array[] = [];
  for (const piece of yield* writer.prepare()) {
    pieces.push(piece);
    yield;
  }
  return yield* joinInSteps(pieces);
}

export async function saveState(path: string, state: State, exposed: Exposed = {}): Promise<void> {
  using writer = new ModelWriter(state, exposed);
  async function* pieces(): AsyncIterable<Uint8Array> {
    yield* await finish(writer.prepare());
  }
  await writeAtomically(path, pieces());
}
