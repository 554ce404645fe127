import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { USER_FOLDER } from "./support.js";

const installed = join(USER_FOLDER, "node_modules/ndwasm");
const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));

const pathsIn = (value) => (typeof value === "string" ? [value] : Object.values(value).flatMap(pathsIn));

test("the tarball has every file that its manifest names, and no source or test", () => {
  const named = pathsIn([manifest.exports, manifest.bin]);

  expect([...named, "LICENSE"].filter((path) => !path.includes("*") && !existsSync(join(installed, path)))).toEqual([]);
  expect(["LICENSE", "README.md", "dist", "docs", "package.json"]).toEqual(
    expect.arrayContaining(readdirSync(installed)),
  );
});

test("installing runs no script", () => {
  const { packages } = JSON.parse(readFileSync(join(USER_FOLDER, "package-lock.json"), "utf8"));
  expect(packages).toHaveProperty(["node_modules/ndwasm"]);
  expect(Object.keys(packages).filter((path) => packages[path].hasInstallScript)).toEqual([]);
});

test("the command runs", () => {
  const help = execFileSync(join(USER_FOLDER, "node_modules/.bin/ndwasm"), ["--help"], { encoding: "utf8" });
  expect(help).toMatch(/Usage: ndwasm/);
});

test("the script is under 200 kB gzipped", () => {
  expect(gzipSync(readFileSync(join(installed, "dist/ndwasm.min.js"))).length).toBeLessThan(200_000);
});

test("the types are whole under strict checking, and catch a mistake", () => {
  const program = `
    import * as nd from "ndwasm";
    export * as embeddings from "ndwasm/embeddings";
    using a: nd.NDArray = nd.zeros([2, 3], { dtype: "float32" });
    nd.stash("name").put(1, a);
    // @ts-expect-error
    a.astype("float128");`;
  writeFileSync(join(USER_FOLDER, "typed.ts"), program);
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "esnext"];
  const tsc = [resolve("node_modules/typescript/bin/tsc"), ...flags, "typed.ts"];
  const { stdout, status } = spawnSync(process.execPath, tsc, { cwd: USER_FOLDER, encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
