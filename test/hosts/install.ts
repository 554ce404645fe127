// Once for each run: packs the built package and installs it in a folder outside the checkout, as a user would.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** The installed folders of the package's own dependencies. Packed too, they make the install need no registry. */
function dependencyFolders() {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const paths = Object.keys(packages).filter((path) => path !== "" && !packages[path].dev);
  return paths.map((path) => realpathSync(path));
}

export default function install(project) {
  if (!existsSync("dist/ndwasm.min.js")) throw new Error("there is nothing to pack: run `npm run build` first");
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ndwasm-user-")));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const npm = (...words) => execFileSync("npm", [...words, "--offline", "--silent"], { cwd: folder, encoding: "utf8" });
  try {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
    const packed = npm("pack", "--ignore-scripts", resolve("."), ...dependencyFolders());
    npm("install", "--no-audit", ...packed.match(/^\S+\.tgz$/gm).map((name) => `./${name}`));
  } catch (error) {
    remove();
    throw error;
  }
  project.provide("userFolder", folder);
  return remove;
}
