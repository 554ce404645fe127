// Files in Node and Deno.

import type { ReadableFile, SeekableFile } from "./host.js";
import { fs, ioError, olderFs, paths, util } from "./node-builtins.js";

export { createFile } from "./node-writing.js";

const READ_BYTES = 1 << 20;

export async function isRereadable(path: string | URL): Promise<boolean> {
  const status = await fs()
    .stat(path)
    .catch(() => undefined);
  return status?.isFile() ?? false;
}

async function* readChunks(path: string | URL): AsyncGenerator<Uint8Array> {
  try {
    yield* olderFs().createReadStream(path, { highWaterMark: READ_BYTES });
  } catch (error) {
    throw ioError("read", path, error);
  }
}

async function openSeekable(path: string | URL): Promise<SeekableFile | undefined> {
  const refuse = (error: unknown): never => {
    throw ioError("read", path, error);
  };
  // Files that the system makes up as they are read claim to be empty.
  const status = await fs().stat(path).catch(refuse);
  if (!status.isFile() || status.size === 0) return undefined;
  const handle = await fs().open(path).catch(refuse);
  const close = (): Promise<void> => handle.close().catch(refuse);
  const inspect = () => util().promisify(olderFs().fstat)(handle.fd);
  // A save may have put another file under this name since it was looked at.
  const { size, mtimeMs } = await inspect().catch((error) => close().then(() => refuse(error)));
  return {
    size,
    read: (target, position) => handle.read(target, 0, target.length, position).then((done) => done.bytesRead, refuse),
    readNow(target, position) {
      try {
        return olderFs().readSync(handle.fd, target, 0, target.length, position);
      } catch (error) {
        return refuse(error);
      }
    },
    hasChanged: () => inspect().then((now) => now.size !== size || now.mtimeMs !== mtimeMs, refuse),
    close,
  };
}

export function readFile(path: string | URL): ReadableFile {
  return { [Symbol.asyncIterator]: () => readChunks(path), openSeekable: () => openSeekable(path) };
}

/** A link to a file counts as that file. A link to a folder is not followed, since it may lead in a circle. */
async function* filesUnder(folder: string): AsyncGenerator<string> {
  for (const entry of await fs().readdir(folder, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.name.startsWith(".")) continue;
    if (entry.isDirectory()) for await (const name of filesUnder(path)) yield `${entry.name}/${name}`;
    else if (entry.isFile() || (await fs().stat(path)).isFile()) yield entry.name;
  }
}

export async function listFolder(path: string): Promise<string[] | undefined> {
  const status = await fs()
    .stat(path)
    .catch(() => undefined);
  if (!status?.isDirectory()) return undefined;
  const names: string[] = [];
  try {
    for await (const name of filesUnder(path)) names.push(name);
  } catch (error) {
    throw ioError("read", (error as NodeJS.ErrnoException).path ?? path, error);
  }
  return names.sort();
}

export async function pathBeside(path: string | URL, segments: readonly string[]): Promise<string | undefined> {
  const { fileURLToPath } = process.getBuiltinModule("node:url");
  const folder = paths().dirname(path instanceof URL ? fileURLToPath(path) : path);
  // Not `join`, which would undo a ".." in the folder's name without regard for links.
  const file = [folder, ...segments].join(paths().sep);
  const [realFolder, realFile] = await Promise.all([fs().realpath(folder), fs().realpath(file)]).catch((error) => {
    throw ioError("read", file, error);
  });
  return realFile.startsWith(paths().join(realFolder, paths().sep)) ? realFile : undefined;
}
