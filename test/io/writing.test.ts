// What a save leaves on the disk, whatever else happens to its arrays, its path and its file.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { unzipSync } from "fflate";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { checkCanWrite } from "../../src/io/sink.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { bytes, listsOf } from "./support.js";

const IS_POSIX = process.platform !== "win32";
let folder = "";
const at = (name) => join(folder, name);
const fileOf = (...values) => bytes(nd.scope(() => nd.encode(nd.array(values))));
const saveList = (path, ...values) => nd.scope(() => [nd.save(path, nd.array(values), { format: "npy" })])[0];

beforeEach(() => {
  folder = temporaryFolder();
});
afterEach(() => vi.restoreAllMocks());

test.each(["a.npy", "a.npz", "a.nd4j", "a.safetensors"])("%s holds the values at the call", async (name) => {
  using a = nd.full([1500, 1000], 1, { dtype: "float32", order: "f" });
  const saving = nd.save(at(name), a);
  nd.add(a, 1, { out: a });
  await saving;
  using back = await nd.load(at(name));
  expect(nd.scope(() => [nd.min(back).item(), nd.max(back).item()])).toEqual([1, 1]);
});

test("a save needs no room in linear memory", async () => {
  using a = nd.zeros(3_000_000);
  const { usedBytes } = nd.memory();
  const saving = nd.save(at("a.npy"), a);
  expect(nd.memory().usedBytes).toBe(usedBytes);
  await saving;
});

test.runIf(IS_POSIX)("of saves to one file by any names the last wins, even after one that fails", async () => {
  using large = nd.zeros(2_000_000);
  fs.symlinkSync("a.npy", at("link"));
  const results = await Promise.allSettled([
    nd.save(at("a.npy"), large),
    nd.save(at("a.npy"), { __metadata__: large }, { format: "safetensors" }),
    nd.save(`${folder}/./a.npy`, large),
    saveList(at("link"), 7),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled", "fulfilled"]);
  expect([fs.readFileSync(at("a.npy")), fs.readdirSync(folder)]).toEqual([fileOf(7), ["a.npy", "link"]]);
});

test.runIf(IS_POSIX)("a dangling link is kept and leads to the new file, and a circle is refused", async () => {
  fs.mkdirSync(at("deep/er"), { recursive: true });
  fs.symlinkSync("deep/er", at("short"));
  fs.symlinkSync("../new.npy", at("deep/er/second"));
  fs.symlinkSync("short/second", at("first"));
  await saveList(at("first"), 1);
  expect([fs.readlinkSync(at("first")), fs.readFileSync(at("deep/new.npy"))]).toEqual(["short/second", fileOf(1)]);
  fs.symlinkSync("circle", at("circle"));
  await expect(saveList(at("circle"), 1)).rejects.toThrow(ndError("io", /symbolic links/));
});

test.runIf(process.getuid?.() === 0).each([true, false])("the owner is kept (chown allowed: %s)", async (mayChown) => {
  fs.writeFileSync(at("a.npy"), Buffer.alloc(9999), { mode: 0o640 });
  fs.chownSync(at("a.npy"), 1234, 5678);
  if (!mayChown) {
    vi.spyOn(fs, "chownSync").mockImplementation(() => {
      throw new Error("EPERM");
    });
  }
  await saveList(at("a.npy"), 1);
  expect(fs.statSync(at("a.npy"))).toMatchObject({ uid: 1234, gid: 5678, mode: 0o100640 });
  expect([fs.readFileSync(at("a.npy")), fs.readdirSync(folder)]).toEqual([fileOf(1), ["a.npy"]]);
});

test.runIf(IS_POSIX)("the file is flushed before it takes its name, and the folder after", async () => {
  const { fsync } = fs;
  const flushed = [];
  vi.spyOn(fs, "fsync").mockImplementation((fd, done) => {
    flushed.push({ isFolder: fs.fstatSync(fd).isDirectory(), hasName: fs.existsSync(at("a.npy")) });
    fsync(fd, done);
  });
  await saveList(at("a.npy"), 1);
  expect(flushed).toEqual([
    { isFolder: false, hasName: false },
    { isFolder: true, hasName: true },
  ]);
});

test.runIf(IS_POSIX).each(["a", "w"])("a descriptor opened with %j is written on from where it is", async (flags) => {
  const fd = fs.openSync(at("series"), flags);
  fs.symlinkSync(`/dev/fd/${fd}`, at("link"));
  fs.writeSync(fd, "before");
  await Promise.all([saveList(`/dev/fd/${fd}`, 1), saveList(at("link"), 2)]);
  fs.writeSync(fd, "after");
  fs.closeSync(fd);
  expect(fs.readFileSync(at("series"))).toEqual(bytes("before", fileOf(1), fileOf(2), "after"));
});

test.runIf(IS_POSIX)("the reader of a named pipe gets the file, though it was checked first", async () => {
  execFileSync("mkfifo", [at("pipe")]);
  const reading = fs.promises.readFile(at("pipe"));
  await checkCanWrite(at("pipe"));
  await saveList(at("pipe"), 1);
  expect(await reading).toEqual(fileOf(1));
});

test("an object whose arrays would be left out is refused", async () => {
  using a = nd.array([1]);
  class Fields {
    weights = a;
    method() {}
  }
  class Getters extends Fields {
    get bias() {
      return a;
    }
  }
  class Private {
    #weights = a;
    size = () => this.#weights.size;
  }
  fs.writeFileSync(at("a.npz"), "old");
  const hidden = [Object.create({ a }), Object.defineProperty({}, "a", { value: a }), { [Symbol("a")]: a }];
  for (const value of [new Getters(), new Private(), new (class {})(), ...hidden]) {
    await expect(nd.save(at("a.npz"), value)).rejects.toThrow(ndError("argument"));
  }
  expect(fs.readFileSync(at("a.npz"), "utf8")).toBe("old");
  const foreign = ["new Map([['weights', a]])", "({ weights: a })"].map((code) => runInNewContext(code, { a }));
  for (const value of [new Fields(), Object.assign(Object.create(null), { weights: a }), ...foreign]) {
    using back = nd.decodeAll(nd.encodeAll(value));
    expect(listsOf(back)).toEqual({ weights: [1] });
  }
});

test("no name in a zip leads out of its folder, and a stash's keys all come back", () => {
  using a = nd.array([1]);
  for (const name of ["../x", "a/../../x", "..\\x", "__MACOSX/._x"]) {
    expect(() => nd.encodeAll({ [name]: a })).toThrow(ndError("argument", /a name must/));
  }
  const harmful = ["../../x", "a\\..\\..\\x", "/etc/x", "\\x", "C:x", "nul", "a/CON.x", "\x1b[2J", "__MACOSX/._x"];
  const keys = [...harmful, "user:1", "a/b", "a..b"];
  using stash = nd.stash("names");
  for (const key of keys) stash.put(key, a);
  const file = nd.encodeStash(stash);
  const names = ["__ndwasm_stash__", ...harmful.map((_, place) => `arr_${place}`), "user:1", "a/b", "a..b"];
  expect(Object.keys(unzipSync(file))).toEqual(names.map((name) => `${name}.npy`));
  using restored = nd.decodeStash(file, nd.stash("restored"));
  expect(restored.keys()).toEqual(keys);
});
