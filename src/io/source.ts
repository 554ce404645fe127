// Bytes from wherever a caller has them.
import { host } from "#host";
import { messageOf, NdError, show } from "../errors.js";
import { bytesOf } from "../ndarray/proxy.js";
import type { ReadableFile } from "../platform/host.js";
import { gunzip } from "./gzip.js";

/** Where bytes come from: a path, a URL, a `Blob`, a `Response`, a byte stream, or the bytes themselves. */
export type Source =
  string | URL | Blob | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Uint8Array | ArrayBuffer;

type Chunks = AsyncIterable<Uint8Array>;

const WEB_ADDRESS = /^(https?|blob|data):/i;
const PIECE_BYTES = 1 << 20;
const PARTIAL_CONTENT = 206;

/** What a message calls a source. */
export function nameOf(source: unknown): string {
  if (typeof source === "string" || source instanceof URL) return JSON.stringify(String(source).slice(0, 500));
  if (source instanceof Blob && "name" in source) return JSON.stringify(source.name);
  if (source instanceof Object && "url" in source && source.url) return nameOf(source.url);
  return "the input";
}

/** The path that a source is, if it is not bytes or a web address. */
export function pathOf(source: unknown): string | URL | undefined {
  if (!(typeof source === "string" || source instanceof URL) || WEB_ADDRESS.test(String(source))) return undefined;
  return typeof source === "string" && /^file:\/\//i.test(source) && URL.canParse(source) ? new URL(source) : source;
}

/** A source as it is at the call: of them all, only a URL can be pointed elsewhere afterwards. */
export function pinned(source: Source): Source {
  return source instanceof URL ? new URL(source) : source;
}

/** Whether `source` can be read from its start any number of times. */
export async function isRereadable(source: unknown): Promise<boolean> {
  const path = pathOf(source);
  if (path !== undefined) return host.isRereadable(path);
  return source instanceof Blob || bytesIn(source) !== undefined;
}

async function* readStream(stream: ReadableStream<Uint8Array>): Chunks {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await Promise.allSettled([reader.cancel()]);
  }
}

/** Why a response is not the whole of a file, or undefined if it is. */
function whyIncomplete({ ok, status, statusText, headers, bodyUsed }: Response): string | undefined {
  if (!ok) return `HTTP ${status} ${statusText}`.trim();
  if (bodyUsed) return "its body has already been read from";
  if (status !== PARTIAL_CONTENT) return undefined;
  const range = headers.get("Content-Range");
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/i.exec(range ?? "") ?? [];
  if (Number(last) + 1 === Number(size)) return undefined;
  return `HTTP ${status}, which holds only a part of the file${range ? ` (${range})` : ""}; ask for it without a Range`;
}

async function* readResponse(response: Response): Chunks {
  const reason = whyIncomplete(response);
  if (reason) {
    await Promise.allSettled([response.body?.cancel()]);
    throw new NdError("io", `cannot read ${response.url || "the response"}: ${reason}`);
  }
  if (response.body) yield* readStream(response.body);
}

/** The file that a source names, if it names one. */
export function fileOf(source: Source): ReadableFile | undefined {
  const path = pathOf(source);
  return path === undefined ? undefined : host.readFile(path);
}

/** The bytes that a source is, if it is bytes. Test runners and frames make them in realms of their own. */
export function bytesIn(source: unknown): Uint8Array | undefined {
  const tag = Object.prototype.toString.call(source);
  if (tag === "[object Uint8Array]") return bytesOf(source as Uint8Array);
  if (!/^\[object (Shared)?ArrayBuffer]$/.test(tag)) return undefined;
  const buffer = source as ArrayBuffer;
  return bytesOf({ buffer, byteOffset: 0, byteLength: buffer.byteLength });
}

async function open(source: Source): Promise<Chunks | Iterable<Uint8Array>> {
  if (typeof source === "string" || source instanceof URL) return fileOf(source) ?? readResponse(await fetch(source));
  const bytes = bytesIn(source);
  if (bytes) return [bytes];
  if (source instanceof Blob) return readStream(source.stream());
  if (source instanceof ReadableStream) return readStream(source);
  if (Symbol.asyncIterator in Object(source)) return source as Chunks;
  if (source instanceof Response) return readResponse(source);
  throw new NdError("argument", `expected a path, URL, Blob, Response, byte stream or bytes, got ${show(source)}`);
}

/** Whatever reading a source threw, as an NdError. */
export function readError(source: Source, cause: unknown): NdError {
  if (cause instanceof NdError) return cause;
  // All that `fetch` itself says is "fetch failed".
  const reason = cause instanceof Error && cause.cause ? ` (${messageOf(cause.cause)})` : "";
  return new NdError("io", `cannot read ${nameOf(source)}: ${messageOf(cause)}${reason}`, { cause });
}

/** The response for a source that is fetched, which tells where redirects led; undefined for any other source. */
export async function request(source: Source): Promise<Response | undefined> {
  if (!(typeof source === "string" || source instanceof URL) || fileOf(source)) return undefined;
  return fetch(source).catch((cause) => {
    throw readError(source, cause);
  });
}

/** The bytes of a source as they are, in pieces of at most a mebibyte. */
export async function* readSource(source: Source): Chunks {
  try {
    for await (const chunk of await open(source)) {
      const bytes = bytesIn(chunk);
      if (!bytes) throw new NdError("argument", `a byte stream gave ${show(chunk)}`);
      // A browser's TextDecoder refuses shared memory.
      const cut = bytes.buffer instanceof ArrayBuffer ? "subarray" : "slice";
      for (let start = 0; start < bytes.length; start += PIECE_BYTES) yield bytes[cut](start, start + PIECE_BYTES);
    }
  } catch (cause) {
    throw readError(source, cause);
  }
}

/** Reads ahead until `enough` says so or the items end. `all` still gives every item, and closes the original. */
export async function peek<T>(
  items: AsyncIterable<T>,
  enough: (head: readonly T[]) => boolean,
): Promise<{ head: readonly T[]; all: AsyncIterable<T> }> {
  const iterator = items[Symbol.asyncIterator]();
  const head: T[] = [];
  while (!enough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head.push(next.value);
  }
  async function* all(): AsyncIterable<T> {
    try {
      yield* head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, all: all() };
}

/** The bytes of a source, inflated if they are gzip. */
export async function* readInflated(source: Source): Chunks {
  const { head, all } = await peek(readSource(source), (chunks) => chunks.length > 1 || chunks[0]?.length > 1);
  const [first, second] = head.flatMap((chunk) => [...chunk.subarray(0, 2)]);
  yield* first === 0x1f && second === 0x8b ? gunzip(all, nameOf(source)) : all;
}
