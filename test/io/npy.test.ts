import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";
import { bytes, listsOf, npyFile, npyOf, streamOf } from "./support.js";

test.each([
  `{"shape":(2,),"descr":"<i2","fortran_order":False}`,
  "{ 'descr' : '=i2' , 'fortran_order' : True , 'shape' : ( 2L , ) , }  \r\n",
  "{u'descr': u'i2', u'fortran_order': False, u'shape': (2,)}\0\0\0",
])(
  "another writer's header: %j",
  scoped((header) => {
    expect(nd.decode(npyFile(header, Int16Array.of(1, -2))).toArray()).toEqual([1, -2]);
  }),
);

test(
  "any byte but zero is true, and is stored as one",
  scoped(() => {
    expect([...nd.decode(npyOf("'|b1'", "(3,)", [0, 1, 255])).data]).toEqual([0, 1, 1]);
  }),
);

test(
  "the elements start on a multiple of 64",
  scoped(() => {
    for (let rank = 0; rank <= 32; rank++) expect(nd.encode(nd.zeros(Array(rank).fill(1))).length % 64).toBe(8);
  }),
);

test(
  "arrays saved one after another are all found, and none is silently dropped",
  scoped(() => {
    const file = bytes(nd.encode(nd.array([1])), nd.encodeStrings(["a"]), nd.encode(nd.array([2])));
    expect(listsOf(nd.decodeAll(file))).toEqual({ arr_0: [1], arr_2: [2] });
    expect(nd.decode(file, { name: "arr_2" }).toArray()).toEqual([2]);
    expect(() => nd.decode(file)).toThrow(ndError("argument", /3 members.*arr_2.*decodeAll/));
  }),
);

test.each([
  [
    npyOf("'<f4'", "(3,)", "12345678"),
    "format",
    /\.npy file: at byte 68, expected 12 bytes for the float32 .* after 8/,
  ],
  [npyOf("'<f4'", "(1,)", "12345678"), "format", /byte 72, expected the end/],
  [npyOf("'<f4'", "(-1,)"), "format", /shape/],
  [npyOf("'<f4'", "(1.5,)"), "format", /shape/],
  [npyOf("'<f4'", "(0, 9007199254740993)"), "format", /shape/],
  [npyOf("__import__('os')", "()"), "format", /expected a dict/],
  [npyFile("{'descr': '<f4', 'shape': ()}"), "format", /expected a dict/],
  [npyFile(`'${"\\'".repeat(30_000)}`), "format", /expected a dict/],
  [npyOf("'<f4'", `(${"1, ".repeat(33)})`, "1234"), "limit", /33 axes/],
  [bytes("\x93NUMPY\x02\0\xff\xff\xff\x7f"), "limit", /header of 2 GiB/],
  [bytes("\x93NUMPY\x04\0\0\0"), "unsupported", /version 4.0/],
  [npyOf("'|O'", "(1,)", "\x80\x04"), "unsupported", /pickle.*astype/],
  [npyOf("[('a', '<f4', (2,))]", "(1,)"), "unsupported", /structured/],
  [npyOf("'<f16'", "(1,)"), "unsupported", /"<f16", long doubles/],
  [npyOf("'<M8[ns]'", "(1,)"), "unsupported", /dates/],
  [npyOf("'<U0'", "(16000000,)"), "unsupported", /strings of no width/],
  [npyOf("'<i3'", "(1,)"), "unsupported", /"<i3"/],
])("bad file %#", (file, code, message) => {
  expect(() => nd.decode(file)).toThrow(ndError(code, message));
});

test("a false header allocates nothing", async () => {
  const before = nd.memory().reservedBytes;
  const file = npyOf("'|u1'", "(3000000000,)", new Uint8Array(1000));
  for (const source of [file, streamOf(file)]) {
    await expect(nd.load(source)).rejects.toThrow(ndError("format", /3000000000 bytes .* after 1000/));
  }
  await expect(nd.load(streamOf(npyOf("'<f8'", "(3000000000,)")))).rejects.toThrow(ndError("limit", /22.4 GiB/));
  expect(nd.memory().reservedBytes - before).toBeLessThan(2 ** 23);
});

test("strings of bytes, big-endian strings, and strings in Fortran order", () => {
  expect(nd.decodeStrings(npyOf("'|S3'", "(2,)", "a\0\0\xc3\xa9\0"))).toEqual(["a", "é"]);
  expect(nd.decodeStrings(npyOf("'>U1'", "()", "\0\x01\xf6\0"))).toEqual(["😀"]);
  const fortran = npyFile("{'descr': '|S1', 'fortran_order': True, 'shape': (2, 3)}", "adbecf");
  expect(nd.decodeStrings(fortran)).toEqual([..."abcdef"]);
});

test("bad strings", () => {
  expect(() => nd.decodeStrings(npyOf("'|S1'", "(2,)", "a\xe9"))).toThrow(ndError("format", /string 1 to be UTF-8/));
  expect(() => nd.decodeStrings(npyOf("'<U1'", "()", "abcd"))).toThrow(ndError("format", /UTF-32LE/));
  expect(() => nd.decodeStrings(npyOf("'|S1'", `(${2 ** 24 + 1},)`, Buffer.alloc(2 ** 24 + 1)))).toThrow(
    ndError("limit", /strings/),
  );
  expect(() => nd.decodeStrings(npyOf("'|u1'", "()", "a"))).toThrow(ndError("unsupported", /uint8 numbers/));
  expect(() => nd.encodeStrings(["a\0"])).toThrow(ndError("argument", /item 0.*padding/));
  expect(() => nd.encodeStrings(["a", 1])).toThrow(ndError("argument", /item 1/));
  expect(() => nd.encodeStrings(Array(2000).fill("").with(0, "a".repeat(1e6)))).toThrow(ndError("limit"));
});

test.each([
  ["<f", "float32"],
  ["float32", "float32"],
  ["double", "float64"],
  ["?", "bool"],
  ["b", "int8"],
  ["B", "uint8"],
  [">H", "uint16"],
  ["int", "int64"],
  ["F", "complex64"],
  ["complex", "complex128"],
])("the descr %j is %s", (descr, dtype) => {
  using array = nd.decode(npyOf(`'${descr}'`, "(0,)"));
  expect(array.dtype).toBe(dtype);
});

test.each([
  ["clongdouble", /complex long doubles/],
  ["object", /pickle/],
  ["datetime64[ns]", /dates/],
  ["longdouble", /long doubles/],
  ["float33", /does not define/],
])("the descr %j is refused for what it is", (descr, reason) => {
  expect(() => nd.decode(npyOf(`'${descr}'`, "(0,)"))).toThrow(ndError("unsupported", reason));
});
