// Bytes into files.
import { host } from "#host";
import { NdError, show } from "../errors.js";
import { ByteQueue } from "./bytes.js";
import { pauseIfDue } from "./pause.js";

/** Each write takes a turn of the event loop, which is long in a busy process, so small pieces go together. */
const WRITE_BYTES = 1 << 20;

export function checkPath(caller: string, path: unknown): void {
  if (typeof path !== "string")
    throw new NdError("argument", `${caller}: the path must be a string, got ${show(path)}`);
}

/**
 * Writes a file whole or not at all: a failure leaves whatever had that name untouched. Writes to one file take
 * effect in the order of the calls. The event loop may run between any two pieces, so long work yields empty ones.
 * A piece must not be changed once it has been yielded.
 */
export async function writeAtomically(
  path: string,
  pieces: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> {
  const file = await host.createFile(path);
  try {
    const batch = new ByteQueue();
    for await (const piece of pieces) {
      batch.add(piece);
      await (batch.length >= WRITE_BYTES ? file.write(batch.take()) : pauseIfDue());
    }
    if (batch.length > 0) await file.write(batch.take());
    await file.commit();
  } finally {
    await file.discard();
  }
}

/** Fails now as writing would later, before long work is spent. Nothing is left behind. */
export async function checkCanWrite(path: string): Promise<void> {
  await (await host.createFile(path)).discard();
}
