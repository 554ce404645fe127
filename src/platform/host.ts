/** A file that appears under its name whole or not at all. */
export interface PendingFile {
  write(bytes: Uint8Array): Promise<void>;
  /** Puts the file in place of any that has its name. */
  commit(): Promise<void>;
  /** Drops what was written. Harmless after `commit`. */
  discard(): Promise<void>;
}

/** An open file that can be read at any position. */
export interface SeekableFile {
  readonly size: number;
  /** Resolves to the number of bytes read, which may be fewer than `target` holds, and is zero at the end. */
  read(target: Uint8Array, position: number): Promise<number>;
  /** As `read`, for code that cannot wait. */
  readNow(target: Uint8Array, position: number): number;
  /** Whether it has been written to since it was opened. Another file that has taken its name does not count. */
  hasChanged(): Promise<boolean>;
  close(): Promise<void>;
}

/** A file that is opened when it is iterated, or else by `openSeekable`. */
export interface ReadableFile extends AsyncIterable<Uint8Array> {
  /** Undefined for a pipe or a device, which can only be iterated. */
  openSeekable(): Promise<SeekableFile | undefined>;
}

/** All that differs between Node or Deno and a browser. `#host` resolves to the one for the bundle being built. */
export interface Host {
  /** How many threads can run at once, within any quota. */
  cores(): number;
  /** Why threads cannot share memory here, or undefined if they can. */
  whyNoSharedMemory(): string | undefined;
  /** Whether the calling thread may block. */
  maySleep(): boolean;
  /** The bytes of a string that has a character for each, as modules are shipped and generated. */
  latin1Bytes(text: string): Uint8Array<ArrayBuffer>;
  decodeBase64(text: string): Uint8Array<ArrayBuffer>;
  /** Runs `program`, the source of a function, on `message` in a new thread that never keeps the process alive. */
  startWorker(program: string, message: unknown, onError: (reason: string) => void): void;
  /** Has `action` run last when this thread ends, if it is a worker and the host tells of that. Call it once. */
  onWorkerExit(action: (hasFailed: boolean) => void): void;
  /** Resolves once pending events have had their turn. */
  yieldToEvents(): Promise<void>;
  /** Whether reading the path again gives the same bytes, as a pipe does not. */
  isRereadable(path: string | URL): Promise<boolean>;
  /** Undefined on a host that has no files, where a path is an address to fetch. */
  readFile(path: string | URL): ReadableFile | undefined;
  /** The real path of a file under the folder that holds `path`, or undefined if a link leads out of that folder. */
  pathBeside(path: string | URL, segments: readonly string[]): Promise<string | undefined>;
  createFile(path: string): Promise<PendingFile>;
  /** The files under a folder at any depth, sorted, with `/` between names and none hidden; undefined for no folder. */
  listFolder(path: string): Promise<string[] | undefined>;
}
