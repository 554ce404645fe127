// Several files, or a folder of them, as one input.

import { host } from "#host";
import { checkOptions, isRecord } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { bytesIn, isRereadable, peek, pinned, type Source } from "../../io/source.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { outlastingGrowth } from "../../ndarray/transfer.js";
import { type Decoding, readPassages } from "./text.js";

/** Sources that are read one after another. A path may be a folder's. */
export interface Files {
  /** In the order of reading. */
  files: readonly Source[];
}

/** @internal */
export interface File {
  readonly source: Source;
  /** Only for a file that was found in a folder: its path, from inside the folder if that is the only source. */
  readonly name?: string;
}

/** @internal An input is either bytes, in any number of files, or a list of items. */
export type Input = (
  | { files: File[]; isRereadable: boolean }
  | { items: Iterable<unknown> | AsyncIterable<unknown> }
) & {
  /** Ends a stream that opening has begun to read. Call it if the input may not be read after all. */
  close?(): Promise<void>;
};

/** The endings, in lower case, of the files to take from a folder. Every name ends with "". */
function endingsOf(caller: string, extensions: unknown): string[] {
  if (extensions === undefined) return [""];
  if (Array.isArray(extensions) && extensions.length > 0 && extensions.every((one) => typeof one === "string"))
    return extensions.map((extension) => extension.toLowerCase().replace(/^\.?/, "."));
  throw new NdError("argument", `${caller}: extensions must be a list such as ["md", "txt"], got ${show(extensions)}`);
}

async function expand(source: Source, endings: readonly string[], isOnly: boolean): Promise<File[]> {
  const bytes = bytesIn(source);
  if (bytes) return [{ source: outlastingGrowth(bytes) }];
  const all = typeof source === "string" ? await host.listFolder(source) : undefined;
  if (all === undefined) return [{ source }];
  const names = all.filter((name) => endings.some((ending) => name.toLowerCase().endsWith(ending)));
  if (names.length === 0) {
    const kind = all.length > 0 ? ` that end in ${endings.map(show).join(" or ")}` : "";
    throw new NdError("io", `the folder ${JSON.stringify(source)} has no files${kind}`);
  }
  const folder = String(source).replace(/\/?$/, "/");
  // Two folders may each have a "1.txt", and documents that shared that tag would share a vector.
  return names.map((name) => ({ source: folder + name, name: isOnly ? name : folder + name }));
}

async function filesOf(sources: readonly Source[], endings: readonly string[]): Promise<Input> {
  const files = (
    await Promise.all(sources.map((source) => expand(pinned(source), endings, sources.length === 1)))
  ).flat();
  const again = await Promise.all(files.map(({ source }) => isRereadable(source)));
  return { files, isRereadable: again.every(Boolean) };
}

/** @internal Lists are read before the first wait. For an async iterable, telling bytes from items takes a look at the first. */
export async function openInput(caller: string, input: unknown, extensions: unknown): Promise<Input> {
  const endings = endingsOf(caller, extensions);
  const object = Object(input);
  if ("files" in object) {
    if (isRecord(object)) checkOptions(`${caller}: the corpus`, object, ["files"]);
    if (Array.isArray(object.files)) return filesOf([...object.files], endings);
    throw new NdError("argument", `${caller}: files must be a list of sources, got ${show(object.files)}`);
  }
  if (input instanceof NDArray) {
    throw new NdError(
      "argument",
      `${caller}: the corpus is ${show(input)}; pass its toArray() for a list of token ids in each row`,
    );
  }
  const isBytes = typeof input === "string" || ArrayBuffer.isView(input) || input instanceof ReadableStream;
  // A Node stream that decodes gives pieces cut anywhere, not sentences; as a source it is refused with the reason.
  if (isBytes || object.readableEncoding) return filesOf([input as Source], endings);
  if (Symbol.iterator in object) return { items: Array.isArray(object) ? object.slice() : object };
  if (!(Symbol.asyncIterator in object)) return filesOf([input as Source], endings);
  const { head, all } = await peek<unknown>(object, (seen) => seen.length > 0);
  const close = async (): Promise<void> => {
    for await (const _ of all) break;
  };
  return { ...(head[0] instanceof Uint8Array ? await filesOf([all as Source], endings) : { items: all }), close };
}

/** @internal A file's text, in passages that end between words. */
export async function* passagesOf({ source, name }: File, decoding: Decoding): AsyncIterable<string> {
  try {
    yield* readPassages(source, decoding, "words");
  } catch (cause) {
    if (name === undefined || !(cause instanceof NdError && ["format", "unsupported"].includes(cause.code)))
      throw cause;
    const advice = "to leave it out, name the folder's text files with the extensions option";
    throw new NdError(cause.code, `${cause.message}; ${advice}`, { cause });
  }
}
