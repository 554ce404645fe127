// Several files, or a folder of them, as one input.
import { host } from "#host";
import { NdError, show } from "../../errors.js";
import { isRereadable, peek, type Source } from "../../io/source.js";

/** Sources that are read one after another. A path may be a folder's. */
export interface Files {
  files: readonly Source[];
}

/** @internal */
export interface File {
  readonly source: Source;
  /** Only for a file that was found in a folder: its path, from inside the folder if that is the only source. */
  readonly name?: string;
}

/** @internal An input is either bytes, in any number of files, or a list of items. */
export type Input = { files: File[]; isRereadable: boolean } | { items: Iterable<unknown> | AsyncIterable<unknown> };

async function expand(source: Source, isOnly: boolean): Promise<File[]> {
  const names = typeof source === "string" ? await host.listFolder(source) : undefined;
  if (names === undefined) return [{ source }];
  if (names.length === 0) throw new NdError("io", `the folder ${JSON.stringify(source)} has no files`);
  const folder = String(source).replace(/\/?$/, "/");
  // Two folders may each have a "1.txt", and documents that shared that tag would share a vector.
  return names.map((name) => ({ source: folder + name, name: isOnly ? name : folder + name }));
}

async function filesOf(sources: readonly Source[]): Promise<Input> {
  const files = (await Promise.all(sources.map((source) => expand(source, sources.length === 1)))).flat();
  const again = await Promise.all(files.map(({ source }) => isRereadable(source)));
  return { files, isRereadable: again.every(Boolean) };
}

/** @internal For an async iterable, telling bytes from items takes a look at the first. */
export async function openInput(caller: string, input: unknown): Promise<Input> {
  const object = Object(input);
  if ("files" in object) {
    if (Array.isArray(object.files)) return filesOf(object.files);
    throw new NdError("argument", `${caller}: files must be a list of sources, got ${show(object.files)}`);
  }
  const isBytes = typeof input === "string" || ArrayBuffer.isView(input) || input instanceof ReadableStream;
  // A Node stream that decodes gives pieces cut anywhere, not sentences; as a source it is refused with the reason.
  if (isBytes || object.readableEncoding) return filesOf([input as Source]);
  if (Symbol.iterator in object) return { items: object };
  if (!(Symbol.asyncIterator in object)) return filesOf([input as Source]);
  const { head, all } = await peek<unknown>(object, (seen) => seen.length > 0);
  return head[0] instanceof Uint8Array ? filesOf([all as Source]) : { items: all };
}
