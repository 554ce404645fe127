// What users can depend on: the exports, their types, and the command's flags.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSurface } from "../../scripts/surface.js";
import { runCommand, USER_FOLDER } from "./support.js";

const { entryPoints, supporting } = readSurface();
const exported = [...entryPoints.values()].flat();

test("every export and each of its public members has a doc comment", () => {
  const unexplained = exported.flatMap(({ name, comment, unexplainedMembers }) => [
    ...(comment ? [] : [name]),
    ...unexplainedMembers.map((member) => `${name}.${member}`),
  ]);
  expect(unexplained).toEqual([]);
});

test("every type that a signature names is exported", () => {
  const unexported = exported.flatMap(({ name, unexportedTypes }) =>
    unexportedTypes.map((type) => `${type} in ${name}`),
  );
  expect(unexported).toEqual([]);
});

test("the package's reference has every export, with its comment and its type", () => {
  const reference = readFileSync(join(USER_FOLDER, "node_modules/ndwasm/dist/reference.md"), "utf8");
  expect(reference).toContain('</a>subtract\n\n`a - b`. Integers wrap.\n\n```ts\nconst subtract: Binary<"same">;\n```');
  expect(exported.filter(({ name }) => reference.split(`<a id="${name}">`).length !== 2)).toEqual([]);
});

test.for([...entryPoints.keys()])("%s exports at run time just what its types declare", async (entryPoint) => {
  const { stdout } = await runCommand(process.execPath, ["--print", `Object.keys(require("${entryPoint}")).join()`]);
  const declared = entryPoints
    .get(entryPoint)
    .filter(({ isValue }) => isValue)
    .map(({ name }) => name);
  // Node adds this mark when it requires a module that has a default export.
  const found = stdout
    .trim()
    .split(",")
    .filter((name) => name !== "__esModule");
  expect(found.sort()).toEqual(declared.sort());
});

// What is released stays supported. After a deliberate addition, `npx vitest run surface --update` rewrites the pins.
test("the exports and their types are as pinned", async () => {
  const declare = ({ isValue, bareCode }) =>
    isValue || !/^(abstract )?class/.test(bareCode) ? bareCode : `type-only ${bareCode}`;
  const sections = [...entryPoints, ["named above, but not exported", supporting]].map(
    ([title, items]) => `# ${title}\n\n${items.map(declare).join("\n")}\n`,
  );
  await expect(sections.join("\n")).toMatchFileSnapshot("pinned/exports.txt");
});

test("the commands and their flags are as pinned", async () => {
  const helpOf = async (...words) =>
    (await runCommand(join(USER_FOLDER, "node_modules/.bin/ndwasm"), [...words, "--help"])).stdout;
  // The wording may change; usage lines, flags and choices may not.
  const pinOf = (help) =>
    help.match(/^Usage: .*|^ {2}-\S*( \S+)*|\(choices:[^)]*\)/gm).map((part) => part.replace(/(?<=\S)\s+/g, " "));
  const overview = await helpOf();
  const commands = overview
    .split("Commands:")[1]
    .split("\n\n")[0]
    .match(/(?<=^ {2})(?!help)[a-z-]+/gm);
  const pins = [overview, ...(await Promise.all(commands.map((command) => helpOf(command))))].flatMap(pinOf);
  await expect(`${pins.join("\n").replaceAll("\n(", " (")}\n`).toMatchFileSnapshot("pinned/commands.txt");
});
