// Writing files in Node and Deno. Calls that wait for a disk are asynchronous. Mere lookups are not: each would take a
// turn of the event loop, and a turn is long in a busy process.
import type { Stats } from "node:fs";
import { messageOf } from "../errors.js";
import type { PendingFile } from "./host.js";
import { fs, ioError, olderFs, paths, util } from "./node-builtins.js";

/** As Linux allows. */
const MAX_LINKS = 40;
const DESCRIPTOR = /^\/(?:dev|proc\/(\d+)(?:\/task\/\d+)?)\/fd\/(\d+)$/;

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Whether Deno's or Node's own permissions refused a call, and not the system. */
function isDenial(error: unknown): boolean {
  return (error as Error).name === "NotCapable" || codeOf(error) === "ERR_ACCESS_DENIED";
}

/** Where a path leads, through links, even if nothing is there yet. A descriptor is not followed to its file. */
function locate(path: string): string {
  const { basename, dirname, isAbsolute, join, sep } = paths();
  const { lstatSync, readlinkSync, realpathSync } = olderFs();
  let next = path;
  for (let links = 0; links <= MAX_LINKS; links++) {
    if (next.endsWith("/") || next.endsWith(sep)) throw new Error("it is the name of a folder");
    const folder = realpathSync.native(dirname(next));
    const place = join(folder, basename(next));
    if (DESCRIPTOR.test(place) || !lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) return place;
    const link = readlinkSync(place);
    // Not `join`, which would undo a ".." without regard for links.
    next = isAbsolute(link) ? link : folder + sep + link;
  }
  throw new Error("too many symbolic links");
}

/** Node's permission model disables `fsync`. Under it, each write waits for the disk instead. */
function hasPermissionModel(): boolean {
  return Reflect.get(process, "permission") !== undefined;
}

/** An open file. */
class Descriptor {
  private isOpen = true;

  constructor(private readonly fd: number) {}

  static async open(path: string, flags: string | number, mode?: number): Promise<Descriptor> {
    return new Descriptor(await util().promisify(olderFs().open)(path, flags, mode));
  }

  /** For `flush` to follow. */
  static async openDurably(path: string, flags: "wx" | "r+", mode?: number): Promise<Descriptor> {
    if (!hasPermissionModel()) return Descriptor.open(path, flags, mode);
    const { O_CREAT, O_EXCL, O_SYNC, O_WRONLY } = olderFs().constants;
    return Descriptor.open(path, O_WRONLY | O_SYNC | (flags === "wx" ? O_CREAT | O_EXCL : 0), mode);
  }

  async write(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      try {
        done += await new Promise<number>((resolve, reject) => {
          olderFs().write(this.fd, bytes, done, bytes.length - done, null, (error, count) =>
            error ? reject(error) : resolve(count),
          );
        });
      } catch (error) {
        // A pipe that the process was given may be one that does not block when it is full.
        if (codeOf(error) !== "EAGAIN") throw error;
        await new Promise((resolve) => setTimeout(resolve, 1));
      }
    }
  }

  async flush(): Promise<void> {
    if (!hasPermissionModel()) await util().promisify(olderFs().fsync)(this.fd);
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    olderFs().closeSync(this.fd);
  }
}

/** Files that `process.exit()` or an uncaught error would otherwise leave behind half written. */
const unfinished = new Set<string>();

function removeUnfinished(): void {
  for (const path of unfinished) {
    try {
      olderFs().unlinkSync(path);
    } catch {
      // It has just been renamed, or cannot be helped; and the exit code is the program's own.
    }
  }
}

function setUnfinished(path: string, isUnfinished: boolean): void {
  if (isUnfinished) unfinished.add(path);
  else unfinished.delete(path);
  process.off("exit", removeUnfinished);
  if (unfinished.size > 0) process.on("exit", removeUnfinished);
}

/** A new file at `path`, which is removed again unless it is completed and `publish` succeeds. */
async function openNew(path: string, mode: number | undefined, publish: () => Promise<void>): Promise<PendingFile> {
  const file = await Descriptor.openDurably(path, "wx", mode);
  setUnfinished(path, true);
  return {
    write: (bytes) => file.write(bytes),
    async commit(): Promise<void> {
      await file.flush();
      file.close();
      await publish();
      setUnfinished(path, false);
    },
    async discard(): Promise<void> {
      try {
        file.close();
      } finally {
        if (unfinished.has(path)) await fs().rm(path, { force: true });
        setUnfinished(path, false);
      }
    },
  };
}

/** Makes a rename outlast a power cut. Windows and some file systems cannot, which is no failure. */
async function flushFolder(path: string): Promise<void> {
  if (hasPermissionModel()) return;
  try {
    const folder = new Descriptor(olderFs().openSync(path, "r"));
    await folder.flush().finally(() => folder.close());
  } catch (error) {
    if (codeOf(error) === "EIO" || codeOf(error) === "ENOSPC") throw error;
  }
}

/** Gives a file the owner and the permissions of `old`. False if the system does not let it have that owner. */
function copyOwnerAndMode(path: string, old: Stats): boolean {
  const { chmodSync, chownSync, statSync } = olderFs();
  const { uid, gid, mode } = statSync(path);
  try {
    if (uid !== old.uid || gid !== old.gid) chownSync(path, old.uid, old.gid);
  } catch {
    return false;
  }
  try {
    // The umask may have narrowed them.
    if (mode !== old.mode) chmodSync(path, old.mode & 0o777);
  } catch {
    // A file system without permissions refuses this, which is no failure.
  }
  return true;
}

/** The only way to keep an owner that a new file cannot be given. Until it succeeds, `complete` is never removed. */
async function copyOver(target: string, complete: string): Promise<void> {
  const file = await Descriptor.openDurably(target, "r+");
  setUnfinished(complete, false);
  try {
    for await (const piece of olderFs().createReadStream(complete, { highWaterMark: 1 << 20 })) await file.write(piece);
    await fs().truncate(target, olderFs().statSync(complete).size);
    await file.flush();
  } catch (cause) {
    throw new Error(`its new contents are kept in ${JSON.stringify(complete)}: ${messageOf(cause)}`, { cause });
  } finally {
    file.close();
  }
  await fs().unlink(complete);
}

/** Written under a temporary name beside `target`. That is cut short, as the target's may be as long as any can be. */
function openReplacement(target: string, old: Stats | undefined): Promise<PendingFile> {
  const { basename, dirname, join } = paths();
  const stem = [...basename(target)].slice(0, 40).join("");
  const temporary = join(dirname(target), `${stem}.${Math.random().toString(36).slice(2, 10)}.tmp`);
  // Until it has the old file's owner, that file's permissions could let others in.
  return openNew(temporary, old && 0o600, async () => {
    if (old && !copyOwnerAndMode(temporary, old)) return copyOver(target, temporary);
    await fs().rename(temporary, target);
    await flushFolder(dirname(target));
  });
}

/** A pipe or a device, where a rename would put a plain file. It is opened late: a pipe's reader stops at a close. */
function openStream(path: string): PendingFile {
  let file: Descriptor | undefined;
  const write = async (bytes: Uint8Array): Promise<void> => {
    file ??= await Descriptor.open(path, "a");
    await file.write(bytes);
  };
  return { write, commit: () => write(new Uint8Array(0)), discard: async () => file?.close() };
}

/** One of this process's own. Writing through it goes on from wherever the shell and earlier writes left off. */
function openInherited(fd: number): PendingFile {
  const file = new Descriptor(fd);
  return { write: (bytes) => file.write(bytes), commit: async () => {}, discard: async () => {} };
}

/** A rename would replace a read-only file too. */
function checkWritable(path: string, status: Stats): void {
  const { accessSync, closeSync, constants, openSync } = olderFs();
  try {
    accessSync(path, constants.W_OK);
  } catch (error) {
    // Deno's `access` needs --allow-sys. Opening is the second choice, since a watcher takes it for a change.
    if (!isDenial(error)) throw error;
    if (status.isFile()) closeSync(openSync(path, "r+"));
  }
}

async function openAt(place: string): Promise<PendingFile> {
  const [isDescriptor, owner = process.pid, fd] = DESCRIPTOR.exec(place) ?? [];
  const old = olderFs().statSync(place, { throwIfNoEntry: false });
  if (old?.isDirectory()) throw new Error("it is a directory");
  // Node's permission model knows nothing of descriptors, so under it they are opened by name like any file.
  if (old && isDescriptor && Number(owner) === process.pid && !hasPermissionModel()) return openInherited(Number(fd));
  if (old) checkWritable(place, old);
  return isDescriptor || (old && !old.isFile()) ? openStream(place) : openReplacement(place, old);
}

/** With permission to write a file but not to use its folder, a new one is made in place, and none is replaced. */
function openWithoutFolder(path: string, denial: unknown): Promise<PendingFile> {
  return openNew(path, undefined, async () => {}).catch((error) => {
    if (codeOf(error) !== "EEXIST") throw error;
    throw new Error(`replacing it safely needs permission to read and write its folder: ${messageOf(denial)}`);
  });
}

/** For each file that is being written, the end of the last write that was asked for. */
const queues = new Map<string, Promise<void>>();

/** Takes a place in a file's queue now. It resolves, when the turn comes, to the function that ends the turn. */
async function awaitTurn(place: string): Promise<() => void> {
  const earlier = queues.get(place);
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  queues.set(place, ended);
  await earlier;
  return () => {
    if (queues.get(place) === ended) queues.delete(place);
    end();
  };
}

/** The path is resolved at the call. A later call for the same file waits until this one's `discard`. */
export async function createFile(path: string): Promise<PendingFile> {
  const refuse = (error: unknown): never => {
    throw ioError("write", path, error);
  };
  if (path === "") refuse("the path is empty");
  let place = path;
  let denial: unknown;
  try {
    place = locate(path);
  } catch (error) {
    denial = isDenial(error) ? error : refuse(error);
  }
  const endTurn = await awaitTurn(place);
  const file = await (denial ? Promise.reject(denial) : openAt(place))
    .catch((error) => (isDenial(error) ? openWithoutFolder(path, error) : Promise.reject(error)))
    .catch((error) => {
      endTurn();
      return refuse(error);
    });
  return {
    write: (bytes) => file.write(bytes).catch(refuse),
    commit: () => file.commit().catch(refuse),
    discard: () => file.discard().catch(refuse).finally(endTurn),
  };
}
