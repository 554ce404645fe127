// Every cut and every changed byte of a small file: an NdError or a result, never a crash, a hang or a leak.
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { loadVectors } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { ndError, useMemoryLimit } from "../support/helpers.js";
import { bytes, listsOf, streamOf } from "./support.js";

const VALUES = {
  a: [
    [1, 2],
    [3, 4],
  ],
  b: [5],
};
const named = () => ({ a: nd.array(VALUES.a, { dtype: "int16" }), b: nd.array(VALUES.b) });

const FILES = {
  npy: () => nd.encode(named().a),
  nd4j: () => nd.encode(named().a, { format: "nd4j" }),
  safetensors: () => nd.encodeAll(named(), { format: "safetensors" }),
  npz: () => nd.encodeAll(named()),
  "deflated npz": () => nd.encodeAll(named(), { compress: true }),
};

function* changed(file) {
  for (let at = 0; at < file.length; at++) for (const mask of [1, 0x80, 0xff]) yield file.with(at, file[at] ^ mask);
}

function expectRefusal(error) {
  expect(error).toBeInstanceOf(nd.NdError);
  expect(["format", "limit", "unsupported"]).toContain(error.code);
}

test.each(Object.keys(FILES))("every cut of %s is refused", async (format) => {
  const file = nd.scope(FILES[format]);
  for (let length = 0; length < file.length; length++) {
    const cut = file.subarray(0, length);
    expect(() => nd.decodeAll(cut)).toThrow(ndError("format"));
    await expect(nd.loadAll(streamOf(cut, 50))).rejects.toThrow(ndError("format"));
  }
});

test.each(Object.keys(FILES))("every changed byte of %s", (format) => {
  for (const file of changed(nd.scope(FILES[format]))) {
    let found = {};
    try {
      found = nd.scope(() => listsOf(nd.decodeAll(file)));
    } catch (error) {
      expectRefusal(error);
      continue;
    }
    // Only a zip has a checksum, and so can promise this.
    if (format.endsWith("npz")) expect(found).toEqual(VALUES);
  }
});

test("every changed byte of word vectors", async () => {
  const binary = bytes("2 2\na ", Float32Array.of(1, 2), "\nb ", Float32Array.of(3, 4), "\n");
  for (const whole of [binary, bytes("2 2\na 1 -2.5e-3\nb 3 4\n"), bytes("a 1 2\nb 3 4")]) {
    for (const file of changed(whole)) await loadVectors(file).then((vectors) => vectors.dispose(), expectRefusal);
  }
});

test("gzip that is cut short, or whose checksum is wrong", async () => {
  const file = gzipSync(nd.scope(FILES.npy));
  for (const bad of [file.subarray(0, -1), file.subarray(0, 30), file.with(-5, file.at(-5) ^ 1)]) {
    await expect(nd.load(bad)).rejects.toThrow(ndError("format", /gzip/));
  }
});

test.each([
  ["\x80\x04\x95", "unsupported", /pickle.*numpy\.save/],
  ["\xba\x16\x4f\x2f", "unsupported", /fastText.*\.vec/],
  ["\xac\xed\0\x05", "unsupported", /Java.*Nd4j\.write/],
  ["version https://git-lfs.github.com/spec/v1\n", "unsupported", /git lfs pull/],
  ["\n<!DOCTYPE html>", "unsupported", /web page/],
  ["\xff\xfea\0", "unsupported", /UTF-16.*UTF-8/],
  ["BZh91AY&SY", "unsupported", /unpack/],
  ["", "format", /empty/],
])("%j is named by every loader", async (start, code, message) => {
  for (const load of [nd.load, nd.loadAll, loadVectors])
    await expect(load(bytes(start))).rejects.toThrow(ndError(code, message));
});

test("each loader points to the other", async () => {
  await expect(nd.load(bytes("a 1 2\n"))).rejects.toThrow(ndError("format", /"a 1 2.*loadVectors/));
  await expect(loadVectors(bytes("\x7fELF\0"))).rejects.toThrow(ndError("format", /the bytes 7f 45 4c 46 00/));
  await expect(loadVectors(nd.scope(FILES.npy))).rejects.toThrow(ndError("format", /npy.*load\(\)/));
  await expect(loadVectors(nd.scope(FILES.npz))).rejects.toThrow(ndError("format", /npz.*loadAll\(\)/));
});

test("running out of memory midway leaves nothing allocated", async () => {
  const file = nd.scope(() =>
    nd.encodeAll({ small: nd.zeros(9), large: nd.zeros(3_000_000) }, { format: "safetensors" }),
  );
  useMemoryLimit(2 ** 24);
  for (const source of [file, streamOf(file, 1 << 20)])
    await expect(nd.loadAll(source)).rejects.toThrow(ndError("out_of_memory"));
});
