// What users can depend on: the exports, their types, and the command's flags.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSurface } from "../../scripts/surface.js";
import { runCommand, USER_FOLDER } from "./support.js";

const { entryPoints } = readSurface();
const exported = [...entryPoints.values()].flat();

test("every export and each of its public members has a doc comment", () => {
  const unexplained = exported.flatMap(({ name, comment, unexplainedMembers }) => [
    ...(comment ? [] : [name]),
    ...unexplainedMembers.map((member) => `${name}.${member}`),
  ]);
  expect(unexplained).toEqual([]);
});

test("the package's reference has every export, with its comment and its type", () => {
  const reference = readFileSync(join(USER_FOLDER, "node_modules/ndwasm/dist/reference.md"), "utf8");
  expect(reference).toContain("</a>subtract\n\n`a - b`. Integers wrap.\n\n```ts\nconst subtract: BinaryFunction;\n```");
  expect(exported.filter(({ name }) => reference.split(`<a id="${name}">`).length !== 2)).toEqual([]);
});

test.for([...entryPoints.keys()])("%s exports at run time just what its types declare", async (entryPoint) => {
  const { stdout } = await runCommand(process.execPath, ["--print", `Object.keys(require("${entryPoint}")).join()`]);
  const declared = entryPoints
    .get(entryPoint)
    .filter(({ isValue }) => isValue)
    .map(({ name }) => name);
  expect(stdout.trim().split(",").sort()).toEqual(declared.sort());
});
