import { crc32 as zlibCrc32 } from "node:zlib";
import fc from "fast-check";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { crc32 } from "../../src/io/zip/crc32.js";
import { ndError, scoped } from "../support/helpers.js";
import { bytes, listsOf, npyOf } from "./support.js";

const ONE = npyOf("'|u1'", "(1,)", [1]);

/** A zip of one member, with a field of its directory entry changed. */
function withField(file, offset, width, value) {
  const changed = Buffer.from(file);
  changed.writeUIntLE(value, changed.indexOf("PK\x01\x02") + offset, width);
  return changed;
}

test("the checksum is zlib's, however the bytes are split", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 99, size: "max" }), fc.nat(99), (data, cut) => {
      expect(crc32(data.subarray(cut), crc32(data.subarray(0, cut), 0))).toBe(zlibCrc32(data));
    }),
  );
});

test(
  "members that are not numeric arrays are reported by name, and hide nothing",
  scoped(() => {
    const file = zipSync({
      "labels.npy": nd.encodeStrings(["cat"]),
      "objects.npy": npyOf("'|O'", "(1,)", "\x80\x04"),
      "notes.txt": bytes("hello"),
      "x.npy": ONE,
      "__MACOSX/._x.npy": bytes("\0\x05"),
    });
    const arrays = nd.decodeAll(file);
    expect(listsOf(arrays)).toEqual({ x: [1] });
    expect(Object.fromEntries(arrays.skipped)).toEqual({
      labels: expect.stringMatching(/strings.*loadStrings/),
      objects: expect.stringMatching(/pickle/),
      "notes.txt": "is not an array",
    });
    expect(nd.decodeStrings(file, { name: "labels" })).toEqual(["cat"]);
    expect(() => nd.decode(file, { name: "objects" })).toThrow(ndError("unsupported", /"objects".*pickle/));
    expect(() => nd.decodeAll(file, { names: ["x", "y"] })).toThrow(ndError("argument", /no member "y".*"labels"/));
  }),
);

test(
  "the members beside a damaged one can be read by name",
  scoped(() => {
    const file = withField(zipSync({ "bad.npy": ONE, "good.npy": ONE }), 16, 4, 0);
    expect(() => nd.decodeAll(file)).toThrow(ndError("format", /zip archive.*"bad.npy" to have the CRC-32 0/));
    expect(listsOf(nd.decodeAll(file, { names: ["good"] }))).toEqual({ good: [1] });
  }),
);

test(
  "the checksum of a large member is checked",
  scoped(() => {
    const file = nd.encodeAll({ first: nd.zeros(1), a: nd.zeros(1_000_000) });
    file[4_000_000] = 1;
    expect(() => nd.decodeAll(file)).toThrow(ndError("format", /CRC-32/));
  }),
);

test(
  "an archive with a comment, and one with nothing",
  scoped(() => {
    expect(listsOf(nd.decodeAll(bytes(zipSync({ "x.npy": ONE }).subarray(0, -2), "\x05\0hello")))).toEqual({ x: [1] });
    expect(nd.decodeAll(nd.encodeAll({})).size).toBe(0);
  }),
);

test(
  "members whose names are not UTF-8, as Windows writes them, do not replace each other",
  scoped(() => {
    const file = Buffer.from(zipSync({ "?a.npy": ONE, "?b.npy": npyOf("'|u1'", "(1,)", [2]) }, { level: 0 }));
    const renamed = bytes(file.toString("latin1").replaceAll("?a", "\xce\xc4").replaceAll("?b", "\xc8\xd5"));
    expect(Object.values(listsOf(nd.decodeAll(renamed)))).toEqual([[1], [2]]);
  }),
);

test.each([
  [withField(zipSync({ "x.npy": ONE }), 8, 2, 1), "unsupported", /encrypted/],
  [withField(zipSync({ "x.npy": ONE }), 10, 2, 12), "unsupported", /method 12/],
  [withField(zipSync({ "x.npy": new Uint8Array(1e6) }), 24, 4, 100), "format", /inflate to 100 bytes, not more/],
  [withField(zipSync({ "x.npy": ONE }), 24, 4, 4e9), "format", /4000000000 bytes/],
  [zipSync({ "x.npy": npyOf("'|u1'", "(4000000000,)") }), "format", /member "x.npy", is not a valid \.npy/],
  [zipSync({ "x.npy": bytes("junk") }), "format", /signature/],
  [zipSync({ "model/data.pkl": bytes("\x80\x02") }), "unsupported", /PyTorch.*pickle.*safetensors/],
  [zipSync({ "word/document.xml": bytes("<a/>") }), "format", /zip with no \.npy/],
])("bad archive %#", (file, code, message) => {
  expect(() => nd.decodeAll(file)).toThrow(ndError(code, message));
});
