// The other programs that the suites run: a given Node, and the last release of ndwasm. Each is fetched once.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cachePath, ROOT } from "./measure.js";

export const RELEASED_COMMIT = "e41357d";

/** The path of Node at a major version, which is this process's or else conda-forge's. */
export function nodeAt(major) {
  if (Number.parseInt(process.versions.node, 10) === major) return process.execPath;
  const prefix = join(ROOT, `.cache/node-${major}`);
  const program = join(prefix, "bin/node");
  if (!existsSync(program)) {
    const source = ["--override-channels", "--channel", "conda-forge", `nodejs=${major}`];
    execFileSync("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...source], { stdio: "inherit" });
  }
  return program;
}

/** The dist folder of the last release, built from this repository's history. */
export function releasedBuild() {
  const folder = cachePath("released");
  if (!existsSync(join(folder, "dist/node/cli.js"))) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    const input = execFileSync("git", ["archive", RELEASED_COMMIT], { cwd: ROOT, maxBuffer: Infinity });
    execFileSync("tar", ["--extract"], { cwd: folder, input });
    // Installing also builds.
    execFileSync("npm", ["ci"], { cwd: folder, stdio: "inherit" });
  }
  return join(folder, "dist");
}
