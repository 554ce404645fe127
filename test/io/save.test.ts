import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { bytes, listsOf } from "./support.js";

test("the extension gives the format, unless an option does", async () => {
  using a = nd.array([1, 2]);
  for (const [name, value, options, expected] of [
    ["a.NPY", a, {}, nd.encode(a)],
    ["a.npy", ["x"], {}, nd.encodeStrings(["x"])],
    ["a.bin", a, {}, nd.encode(a, { format: "nd4j" })],
    ["a.bin", a, { format: "npy" }, nd.encode(a)],
    ["a.npz", a, {}, nd.encodeAll({ arr_0: a })],
    ["a.npz", { a, s: ["x"] }, { compress: true }, nd.encodeAll({ a, s: ["x"] }, { compress: true })],
    ["a.safetensors", new Map([["a", a]]), {}, nd.encodeAll({ a }, { format: "safetensors" })],
  ]) {
    const path = join(temporaryFolder(), name);
    await nd.save(path, value, options);
    expect(readFileSync(path)).toEqual(bytes(expected));
  }
});

test("an array may be disposed while it is being saved", async () => {
  const path = join(temporaryFolder(), "a.npz");
  const a = nd.array([1, 2]);
  const saving = nd.save(path, { a });
  a.dispose();
  await saving;
  using back = await nd.loadAll(path);
  expect(listsOf(back)).toEqual({ a: [1, 2] });
});

test("a save that is refused, or fails midway, leaves the old file and no other", async () => {
  const folder = temporaryFolder();
  const path = join(folder, "a.npz");
  writeFileSync(path, "old");
  using a = nd.array([1, 2]);
  const gone = nd.zeros(1);
  gone.dispose();
  for (const [value, options, code, message] of [
    [{ a, gone }, {}, "disposed", /"gone"/],
    [{ a, b: [1, 2] }, {}, "argument", /"b".*array\(\)/],
    [{ "a\0": a }, {}, "argument", /name/],
    [new Map([[1, a]]), {}, "argument", /name/],
    [{ a }, { format: "npy" }, "argument", /holds one array/],
    [{ a }, { metadata: {} }, "argument", /only safetensors/],
    [{ a }, { compressed: true }, "argument", /unknown option/],
    [{ a }, { format: "safetensors", compress: true }, "argument", /only npz/],
    [{ a }, { format: "safetensors", metadata: { n: 1 } }, "argument", /metadata/],
    [{ s: ["x"] }, { format: "safetensors" }, "argument", /"s" must be an ndwasm array/],
    [{ __metadata__: a }, { format: "safetensors" }, "argument", /reserves/],
  ]) {
    await expect(nd.save(path, value, options)).rejects.toThrow(ndError(code, message));
  }
  await expect(nd.save(join(folder, "a.xlsx"), a)).rejects.toThrow(ndError("argument", /\.npy.*format/));
  await expect(nd.save(join(folder, "no/a.npy"), a)).rejects.toThrow(ndError("io", /no such file/));
  using stash = nd.stash("dropped");
  stash.put("a", a);
  const saving = nd.saveStash(path, stash);
  nd.shutdown();
  await expect(saving).rejects.toThrow(ndError("disposed"));
  expect([readdirSync(folder), readFileSync(path, "utf8")]).toEqual([["a.npz"], "old"]);
});

test.each([0o600, 0o666])("a replaced file keeps its permissions, %i", async (mode) => {
  const path = join(temporaryFolder(), "a.npy");
  writeFileSync(path, "old");
  chmodSync(path, mode);
  using saved = nd.array([1, 2]);
  await nd.save(path, saved);
  expect(statSync(path).mode & 0o777).toBe(mode);
});

test("a file may have as long a name as the system allows", async () => {
  const path = join(temporaryFolder(), `${"é".repeat(125)}.npy`);
  using saved = nd.array([1, 2]);
  await nd.save(path, saved);
  using loaded = await nd.load(path);
  expect(loaded.toArray()).toEqual([1, 2]);
});
