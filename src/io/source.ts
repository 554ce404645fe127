// Bytes from wherever a caller has them.
import { host } from "#host";
import { messageOf, NdError, show } from "../errors.js";

/** Where bytes come from: a path, a URL, a `Blob`, a `Response`, a byte stream, or the bytes themselves. */
export type Source =
  string | URL | Blob | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Uint8Array | ArrayBuffer;

type Chunks = AsyncIterable<Uint8Array>;

const WEB_ADDRESS = /^(https?|blob|data):/i;
const PIECE_BYTES = 1 << 20;

/** What a message calls a source. */
export function nameOf(source: unknown): string {
  if (typeof source === "string" || source instanceof URL) return JSON.stringify(String(source).slice(0, 500));
  if (source instanceof Blob && "name" in source) return JSON.stringify(source.name);
  return "the input";
}

/** Whether `source` can be read from its start any number of times. */
export async function isRereadable(source: unknown): Promise<boolean> {
  if (typeof source === "string") return !WEB_ADDRESS.test(source) && host.isRereadable(source);
  return source instanceof Blob || source instanceof Uint8Array || source instanceof ArrayBuffer;
}

async function* readStream(stream: ReadableStream<Uint8Array>): Chunks {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await Promise.allSettled([reader.cancel()]);
  }
}

async function* readResponse(response: Response): Chunks {
  if (!response.ok) {
    await response.body?.cancel();
    throw new NdError(
      "io",
      `cannot read ${response.url || "the response"}: HTTP ${response.status} ${response.statusText}`.trim(),
    );
  }
  if (response.body) yield* readStream(response.body);
}

async function open(source: Source): Promise<Chunks | Iterable<Uint8Array>> {
  if (typeof source === "string" || source instanceof URL) {
    return WEB_ADDRESS.test(String(source)) ? readResponse(await fetch(source)) : host.readFile(source);
  }
  if (source instanceof Uint8Array) return [source];
  if (source instanceof ArrayBuffer) return [new Uint8Array(source)];
  if (source instanceof Blob) return readStream(source.stream());
  if (source instanceof ReadableStream) return readStream(source);
  if (Symbol.asyncIterator in Object(source)) return source as Chunks;
  if (source instanceof Response) return readResponse(source);
  throw new NdError("argument", `expected a path, URL, Blob, Response, byte stream or bytes, got ${show(source)}`);
}

/** The bytes of a source as they are, in pieces of at most a mebibyte. */
export async function* readSource(source: Source): Chunks {
  try {
    for await (const chunk of await open(source)) {
      if (!(chunk instanceof Uint8Array)) throw new NdError("argument", `a byte stream gave ${show(chunk)}`);
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) yield chunk.subarray(start, start + PIECE_BYTES);
    }
  } catch (cause) {
    throw cause instanceof NdError
      ? cause
      : new NdError("io", `cannot read ${nameOf(source)}: ${messageOf(cause)}`, { cause });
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

async function* gunzip(chunks: Chunks, name: string): Chunks {
  const iterator = chunks[Symbol.asyncIterator]();
  const compressed = new ReadableStream<BufferSource>({
    async pull(controller) {
      const next = await iterator.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value as Uint8Array<ArrayBuffer>);
    },
    cancel: async () => void (await iterator.return?.()),
  });
  try {
    yield* readStream(compressed.pipeThrough(new DecompressionStream("gzip")));
  } catch (cause) {
    if (cause instanceof NdError) throw cause;
    throw new NdError("format", `${name} is a damaged or truncated gzip file: ${messageOf(cause)}`, { cause });
  }
}

/** The bytes of a source, inflated if they are gzip. */
export async function* readInflated(source: Source): Chunks {
  const { head, all } = await peek(readSource(source), (chunks) => chunks.length > 1 || chunks[0]?.length > 1);
  const [first, second] = head.flatMap((chunk) => [...chunk.subarray(0, 2)]);
  yield* first === 0x1f && second === 0x8b ? gunzip(all, nameOf(source)) : all;
}
