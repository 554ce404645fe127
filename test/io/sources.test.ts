import { once } from "node:events";
import {
  createReadStream,
  existsSync,
  openAsBlob,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { readInflated } from "../../src/io/source.js";
import { ndError, temporaryFolder, useMemoryLimit } from "../support/helpers.js";
import { bytes, npyOf, streamOf } from "./support.js";

const NPY = npyOf("'|u1'", "(2,)", [1, 2]);

async function serve(respond) {
  const server = createServer(respond);
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}/a.npy`;
}

function written(contents) {
  const path = join(temporaryFolder(), "no extension");
  writeFileSync(path, contents);
  return path;
}

const SOURCES = {
  path: written,
  "file URL": (file) => pathToFileURL(written(file)),
  "file URL as text": (file) => pathToFileURL(written(file)).href,
  "web address": (file) => serve((_, response) => response.end(file)),
  "data URL": (file) => new URL(`data:;base64,${bytes(file).toString("base64")}`),
  Blob: (file) => new Blob([file]),
  "Blob of a file": (file) => openAsBlob(written(file)),
  Response: (file) => new Response(file),
  "web stream": (file) => new Blob([file]).stream(),
  "Node stream": (file) => createReadStream(written(file)),
  generator: (file) => streamOf(file, 1),
  ArrayBuffer: (file) => new Uint8Array(file).buffer,
  "bytes of another realm": (file) => runInNewContext("Uint8Array").from(file),
};

test.each(Object.keys(SOURCES))("a %s, plain, zipped or gzipped", async (kind) => {
  const npz = nd.scope(() => nd.encodeAll({ a: nd.decode(NPY) }, { compress: true }));
  for (const file of [NPY, npz, gzipSync(NPY), gzipSync(npz)]) {
    using array = await nd.load(await SOURCES[kind](file));
    expect(array.toArray()).toEqual([1, 2]);
  }
});

test("failures of the source are reported as such", async () => {
  const missing = await serve((_, response) => response.writeHead(404).end("<html>"));
  await expect(nd.load(missing)).rejects.toThrow(ndError("io", /a\.npy: HTTP 404 Not Found/));
  await expect(nd.load(new Response("", { status: 500 }))).rejects.toThrow(ndError("io", /HTTP 500/));
  const dropped = await serve((_, response) =>
    response.writeHead(200, { "Content-Length": 999 }).write(NPY, () => response.destroy()),
  );
  await expect(nd.load(dropped)).rejects.toThrow(ndError("io", /a\.npy/));
  await expect(nd.load(join(temporaryFolder(), "x.npy"))).rejects.toThrow(ndError("io", /x\.npy": no such file/));
  await expect(nd.load(temporaryFolder())).rejects.toThrow(ndError("io", /directory/));
  await expect(nd.load(42)).rejects.toThrow(ndError("argument", /42/));
  expect(() => nd.decode("a.npy")).toThrow(ndError("argument", /load\(\)/));
  expect(() => nd.decode(gzipSync(NPY))).toThrow(ndError("unsupported", /gzip.*load\(\)/));
});

test.each([(part) => part, gzipSync])("a stream that is refused is closed, and not read to its end", async (wrap) => {
  const piece = wrap(Buffer.alloc(1 << 16, 1));
  let pulls = 0;
  const cancel = vi.fn();
  const endless = new ReadableStream({
    pull: (controller) => controller.enqueue(++pulls && piece),
    cancel,
  });
  await expect(nd.load(endless)).rejects.toThrow(ndError("format"));
  expect(cancel).toHaveBeenCalledOnce();
  expect(pulls * piece.length).toBeLessThan(1 << 18);
});

test("gzip takes its input only as its output is used, across members", async () => {
  let given = 0;
  async function* members() {
    for (; given < 20; given++) yield gzipSync(Buffer.alloc(100_000), { level: 0 });
  }
  let taken = 0;
  for await (const piece of readInflated(members())) {
    taken += piece.length;
    expect(given - taken / 100_000).toBeLessThan(3);
  }
  expect(taken).toBe(2_000_000);
});

/** Other threads open and close files too, so one may be gone by the time that it is looked at. */
function openFiles() {
  return readdirSync("/proc/self/fd").flatMap((descriptor) => {
    try {
      return [readlinkSync(`/proc/self/fd/${descriptor}`)];
    } catch {
      return [];
    }
  });
}

test("a file is closed after a success and after a failure", async (context) => {
  context.skip(!existsSync("/proc/self/fd"), "no /proc in which to count open files");
  const [good, bad] = [written(NPY), written(NPY.subarray(0, -1))];
  (await nd.load(good)).dispose();
  await expect(nd.load(bad)).rejects.toThrow(ndError("format"));
  expect(openFiles().filter((path) => [good, bad].some((file) => path === realpathSync(file)))).toEqual([]);
});

test("streams that are read at once do not mix", async () => {
  const lengths = [9_000_001, 13_000_002];
  const files = lengths.map((length, index) => npyOf("'|u1'", `(${length},)`, Buffer.alloc(length, `file ${index}`)));
  const arrays = await Promise.all(files.map((file) => nd.load(streamOf(file, 1 << 19))));
  arrays.forEach((loaded, index) => {
    using array = loaded;
    expect(files[index].subarray(-lengths[index]).equals(array.data)).toBe(true);
  });
});

test("a stream of unknown length needs no second copy", async () => {
  const length = 60_000_000;
  useMemoryLimit(length * 1.2);
  using array = await nd.load(streamOf(npyOf("'|u1'", `(${length},)`, Buffer.alloc(length)), 1 << 20));
  expect(nd.memory().usedBytes).toBeLessThan(array.size + 64);
});

test("shutdown() during a load stops it", async () => {
  async function* source() {
    yield npyOf("'|u1'", "(9999,)", Buffer.alloc(5000));
    nd.shutdown();
    yield Buffer.alloc(4999);
  }
  await expect(nd.load(source())).rejects.toThrow(ndError("disposed", /shutdown/));
});

test("a response that holds only a part of the file is refused", async () => {
  const partial = (range) => new Response(NPY, { status: 206, headers: range ? { "Content-Range": range } : {} });
  const last = NPY.length - 1;
  for (const range of [`bytes 0-${last}/9999`, `bytes 1-${last + 1}/${last + 2}`, `bytes 0-${last}/*`, undefined]) {
    await expect(nd.load(partial(range))).rejects.toThrow(ndError("io", /HTTP 206.*only a part/));
  }
  using whole = await nd.load(partial(`bytes 0-${last}/${NPY.length}`));
  expect(whole.toArray()).toEqual([1, 2]);

  const begun = new Response(ReadableStream.from([NPY, NPY]));
  const reader = begun.body.getReader();
  await reader.read();
  reader.releaseLock();
  await expect(nd.load(begun)).rejects.toThrow(ndError("io", /already been read/));
});

test.each([
  ["decode", (file) => nd.decode(file)],
  ["load of a stream", (file) => nd.load(streamOf(file, 1 << 20))],
])("%s takes the holes that earlier arrays left", async (_, read) => {
  nd.shutdown();
  const file = npyOf("'|u1'", `(${7 << 17},)`, Buffer.alloc(7 << 17));
  const held = [];
  const reserved = [];
  for (let round = 0; round < 6; round++) {
    while (held.length < 11) held.push(await read(file));
    for (const array of held.splice(0, 10)) array.dispose();
    reserved.push(nd.memory().reservedBytes);
  }
  held[0].dispose();
  expect(reserved.at(-1)).toBe(reserved[1]);
});

test("an argument too many is refused, and options are read at the call", async () => {
  const path = join(temporaryFolder(), "a.npz");
  using a = nd.array([1]);
  using stash = nd.stash("arguments");
  const calls = {
    ...Object.fromEntries(["decode", "decodeAll", "decodeStrings"].map((name) => [name, [NPY, {}]])),
    ...Object.fromEntries(["load", "loadAll", "loadStrings"].map((name) => [name, [NPY, {}]])),
    encode: [a, {}],
    encodeAll: [{ a }, {}],
    encodeStrings: [["a"]],
    encodeStash: [stash, {}],
    decodeStash: [NPY, stash],
    loadStash: [NPY, stash],
    save: [path, a, {}],
    saveStash: [path, stash, {}],
  };
  const refusal = ndError("argument", /too many/);
  for (const [name, values] of Object.entries(calls)) {
    if (/^(load|save)/.test(name)) await expect(nd[name](...values, 1)).rejects.toThrow(refusal);
    else expect(() => nd[name](...values, 1)).toThrow(refusal);
  }
  const options = { compress: true };
  const saving = nd.save(path, { a, b: a }, options);
  options.compress = false;
  await saving;
  expect(readFileSync(path).equals(nd.encodeAll({ a, b: a }, { compress: true }))).toBe(true);
  const [url, names] = [pathToFileURL(path), ["a"]];
  const loading = nd.loadAll(url, { names });
  [url.pathname, names[0]] = ["/absent", "b"];
  using arrays = await loading;
  expect([...arrays.keys()]).toEqual(["a"]);
});
