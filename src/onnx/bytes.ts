// A source as bytes that can be read in any order, as protobuf needs.
import { NdError } from "../errors.js";
import { Cursor, supplyOfPieces } from "../io/cursor.js";
import { gunzip } from "../io/gzip.js";
import { overLimit } from "../io/limits.js";
import { finishNow } from "../io/reading.js";
import { identify, refuseForeign } from "../io/signatures.js";
import { bytesIn, fileOf, readSource, type Source } from "../io/source.js";
import { outlastingGrowth } from "../ndarray/transfer.js";
import type { SeekableFile } from "../platform/host.js";
import { looksLikeModel } from "./schema.js";
import { reserve, type Span, spanOfFile } from "./span.js";

/** A smaller file is read at once, so that a model with a file for each of its tensors keeps few of them open. */
const LEFT_IN_FILE_BYTES = 1 << 20;
const SIGNATURE_BYTES = 4;

function checkSize(size: number, limit: number): void {
  if (size > limit) throw new NdError("limit", `it is at least ${overLimit(size, limit)}`);
}

async function readStreamed(source: Source, limit: number): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of readSource(source)) {
    size += piece.length;
    checkSize(size, limit);
    // A stream may use its buffer again, and the `slice` of Node's `Buffer` would not copy.
    pieces.push(new Uint8Array(piece));
  }
  const bytes = reserve(size);
  for (const piece of pieces.reverse()) {
    size -= piece.length;
    bytes.set(piece, size);
  }
  return bytes;
}

function cursorOver(bytes: Uint8Array): Cursor {
  const pieces = [bytes];
  // biome-ignore lint/correctness/useYield: memory never makes a reader wait
  const supply = supplyOfPieces(function* () {
    return pieces.pop();
  });
  return new Cursor("it", supply);
}

function readFrom(span: Span, length: number): Uint8Array {
  const bytes = reserve(length);
  span.read(bytes, 0);
  return bytes;
}

/** Inflates gzip, and names a file that people bring by mistake, such as a Git LFS pointer or a PyTorch checkpoint. */
async function modelIn(stored: Uint8Array, limit: number): Promise<Uint8Array> {
  const isGzip = finishNow(identify(cursorOver(stored))) === "gzip";
  const bytes = isGzip ? await readStreamed(gunzip(readSource(stored), "it"), limit) : stored;
  if (looksLikeModel(bytes)) return bytes;
  finishNow(refuseForeign(cursorOver(bytes)));
  const kind = finishNow(identify(cursorOver(bytes)));
  if (kind === undefined) return bytes;
  throw new NdError("format", `it is not an ONNX model, but a file in the ${kind} format`);
}

/** The files of one load. A large one stays open, so that its weights never have to be in memory all at once. */
export class OpenFiles {
  private readonly files: SeekableFile[] = [];

  /** A span lasts until `close`. */
  async open(source: Source, limit: number): Promise<Uint8Array | Span> {
    const given = bytesIn(source);
    // Names are decoded in place, and a browser's TextDecoder refuses shared memory.
    if (given) return given.buffer instanceof ArrayBuffer ? outlastingGrowth(given) : given.slice();
    const file = await fileOf(source)?.openSeekable();
    if (file === undefined) return readStreamed(source, limit);
    this.files.push(file);
    checkSize(file.size, limit);
    if (file.size > LEFT_IN_FILE_BYTES) return spanOfFile(file);
    const bytes = readFrom(spanOfFile(file), file.size);
    await this.files.pop()?.close();
    return bytes;
  }

  async openModel(source: Source, limit: number): Promise<Uint8Array | Span> {
    const opened = await this.open(source, limit);
    if (ArrayBuffer.isView(opened)) return modelIn(opened, limit);
    return looksLikeModel(readFrom(opened, SIGNATURE_BYTES)) ? opened : modelIn(readFrom(opened, opened.length), limit);
  }

  /** A file that was written over in place would have given the weights of two models. */
  async checkUnchanged(): Promise<void> {
    const changes = await Promise.all(this.files.map((file) => file.hasChanged()));
    if (changes.includes(true)) throw new NdError("io", "it or its external data changed while it was being read");
  }

  /** They were only read, so nothing is lost if closing fails. */
  async close(): Promise<void> {
    await Promise.allSettled(this.files.splice(0).map((file) => file.close()));
  }
}
