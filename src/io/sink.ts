// Bytes into files.
import { host } from "#host";
import { NdError, show } from "../errors.js";

export function checkPath(caller: string, path: unknown): void {
  if (typeof path !== "string")
    throw new NdError("argument", `${caller}: the path must be a string, got ${show(path)}`);
}

/** Writes a file whole or not at all: a failure leaves whatever had that name untouched. */
export async function writeAtomically(
  path: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> {
  const file = await host.createFile(path);
  try {
    for await (const chunk of chunks) await file.write(chunk);
    await file.commit();
  } finally {
    await file.discard();
  }
}

/** Fails now as writing would later, before long work is spent. Nothing is left behind. */
export async function checkCanWrite(path: string): Promise<void> {
  await (await host.createFile(path)).discard();
}
