// Native NumPy on one thread: the ceiling, not a peer.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { python } from "../measure.js";
import { VALUES } from "./cases.js";

/** The seconds in each turn and the result of each case. */
export function runNative(cases) {
  const env = { ...process.env, OPENBLAS_NUM_THREADS: "1" };
  const folder = mkdtempSync(join(tmpdir(), "ndwasm-bench-"));
  try {
    writeFileSync(join(folder, "values"), VALUES);
    const program = [join(import.meta.dirname, "native.py"), join(folder, "values"), folder];
    const printed = execFileSync(python(), program, { env, input: JSON.stringify(cases), encoding: "utf8" });
    return JSON.parse(printed).map((seconds, index) => {
      const bytes = new Uint8Array(readFileSync(join(folder, `${index}`)));
      return { seconds, result: new Float64Array(bytes.buffer) };
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
