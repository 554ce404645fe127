// Node's modules for files. They are not imported, for the reason that node.ts gives.
import { messageOf, NdError } from "../errors.js";

export const fs = (): typeof import("node:fs/promises") => process.getBuiltinModule("node:fs/promises");
export const paths = (): typeof import("node:path") => process.getBuiltinModule("node:path");
export const util = (): typeof import("node:util") => process.getBuiltinModule("node:util");
/** Deno 2.1's file handles have no `stat`, `sync` or `createReadStream`, so those go through the older calls. */
export const olderFs = (): typeof import("node:fs") => process.getBuiltinModule("node:fs");

export function ioError(action: string, path: string | URL, cause: unknown): NdError {
  // "ENOENT: no such file or directory, open 'x.tmp'" may name a temporary file, so only its reason is kept.
  const reason = messageOf(cause).replace(/^E[A-Z]+: ([^,]+),.*/s, "$1");
  return new NdError("io", `cannot ${action} ${JSON.stringify(String(path))}: ${reason}`, { cause });
}
