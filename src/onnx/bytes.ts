// The whole of a source, which protobuf needs since its fields may come in any order.
import { NdError, showBytes } from "../errors.js";
import { Cursor, supplyOfPieces } from "../io/cursor.js";
import { overLimit } from "../io/limits.js";
import { finishNow } from "../io/reading.js";
import { identify, refuseForeign } from "../io/signatures.js";
import { bytesIn, fileOf, gunzip, readSource, type Source } from "../io/source.js";
import { outlastingGrowth } from "../ndarray/transfer.js";
import type { SeekableFile } from "../platform/host.js";
import { looksLikeModel } from "./schema.js";

/** Hosts read less than 2 GiB in one call. */
const PIECE_BYTES = 1 << 30;

function checkSize(size: number, limit: number): void {
  if (size > limit) throw new NdError("limit", `it is at least ${overLimit(size, limit)}`);
}

function reserve(size: number): Uint8Array {
  try {
    return new Uint8Array(size);
  } catch (cause) {
    throw new NdError("out_of_memory", `out of memory: the host refused a buffer of ${showBytes(size)}`, { cause });
  }
}

async function readSeekable(file: SeekableFile, limit: number): Promise<Uint8Array> {
  checkSize(file.size, limit);
  const bytes = reserve(file.size);
  let filled = 0;
  for (let count = 1; count > 0 && filled < bytes.length; filled += count) {
    count = await file.read(bytes.subarray(filled, filled + PIECE_BYTES), filled);
  }
  return bytes.subarray(0, filled);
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

export async function readWhole(source: Source, limit: number): Promise<Uint8Array> {
  const given = bytesIn(source);
  // Names are decoded in place, and a browser's TextDecoder refuses shared memory.
  if (given) return given.buffer instanceof ArrayBuffer ? outlastingGrowth(given) : given.slice();
  const file = await fileOf(source)?.openSeekable();
  return file ? readSeekable(file, limit).finally(file.close) : readStreamed(source, limit);
}

/** Inflates gzip, and names a file that people bring by mistake, such as a Git LFS pointer or a PyTorch checkpoint. */
export async function readModelFile(source: Source, limit: number): Promise<Uint8Array> {
  const stored = await readWhole(source, limit);
  const isGzip = finishNow(identify(cursorOver(stored))) === "gzip";
  const bytes = isGzip ? await readStreamed(gunzip(readSource(stored), "it"), limit) : stored;
  if (looksLikeModel(bytes)) return bytes;
  finishNow(refuseForeign(cursorOver(bytes)));
  const kind = finishNow(identify(cursorOver(bytes)));
  if (kind === undefined) return bytes;
  throw new NdError("format", `it is not an ONNX model, but a file in the ${kind} format`);
}
