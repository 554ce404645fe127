// The benchmark's corpus: the GNU Collaborative International Dictionary of English, from Debian's dict-gcide.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { cachePath } from "../measure.js";

const DICTIONARY = "/usr/share/dictd/gcide.dict.dz";

/** One entry to a line, without pronunciations and bracketed notes, as lower-case words between single spaces. */
export function corpusPath() {
  const path = cachePath("gcide.txt");
  if (existsSync(path)) return path;
  if (!existsSync(DICTIONARY)) throw new Error("the corpus is missing: install Debian's dict-gcide");
  const entries = gunzipSync(readFileSync(DICTIONARY))
    .toString("latin1")
    .split(/\n\s*\n/);
  const lines = entries
    .map(
      (entry) =>
        entry
          .replace(/\\[^\\]*\\|\[[^\]]*\]/g, " ")
          .toLowerCase()
          .match(/[a-z]+/g) ?? [],
    )
    .filter((words) => words.length >= 3);
  writeFileSync(path, lines.map((words) => `${words.join(" ")}\n`).join(""));
  return path;
}
