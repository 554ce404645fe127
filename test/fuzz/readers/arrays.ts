// The readers of arrays.
import { zipSync } from "fflate";
import { TYPES } from "../../../src/dtype.js";
import * as nd from "../../../src/index.js";
import { bytesOf, integerText, mutateJson, mutateText, mutateTree, textOf } from "../mutate.js";
import { mutateNpy, npyOf, sourceOf, zipOf } from "./containers.js";

const DTYPES = Object.keys(TYPES);
const REAL_DTYPES = DTYPES.filter((dtype) => TYPES[dtype].kind !== "complex");
const SHAPES = [[2, 3], [], [4], [0, 2], [2, 1, 2]];

/** What `write` makes of an array of each dtype, in assorted shapes and orders. */
function written(write, dtypes = DTYPES) {
  return dtypes.map((dtype, index) =>
    nd.scope(() => write(nd.ones(SHAPES[index % SHAPES.length], { dtype, order: index % 2 ? "c" : "f" }))),
  );
}

const npyFiles = () => [...written(nd.encode), nd.encodeStrings(["ab", "", "😀"])].map(textOf);

/** A small file holds no large array, so a reader that runs out of memory has trusted a header. */
const REFUSALS = ["format", "limit", "unsupported"];

/** Writing an array out again visits every element that its layout claims. */
async function readArrays(file, dice) {
  const source = sourceOf(dice, file);
  const isDecoded = ArrayBuffer.isView(source) && source.length === file.length;
  using arrays = isDecoded ? nd.decodeAll(source) : await nd.loadAll(source);
  for (const array of arrays.values()) array.toTypedArray();
  for (const name of arrays.skipped.keys()) nd.decodeStrings(bytesOf(file), { name });
}

export function npy() {
  const files = npyFiles();
  const make = (dice) => mutateNpy(dice, dice.pick(files)) + (dice.oneIn(10) ? dice.pick(files) : "");
  return { make, run: readArrays, refusals: REFUSALS };
}

/** Adds the records that the writer keeps for archives too large to be seeds. */
function asZip64(zip) {
  const end = bytesOf(zip.slice(-22));
  const [count, length, offset] = [end.readUInt16LE(10), end.readUInt32LE(12), end.readUInt32LE(16)];
  const totals = [44, 0, count, count, length, offset].map((value) => integerText(value, 8));
  const locator = `PK\x06\x07\0\0\0\0${integerText(offset + length, 8)}\x01\0\0\0`;
  return `${zip.slice(0, -22)}PK\x06\x06${totals[0]}-\0-\0${totals.slice(1).join("")}${locator}${zip.slice(-22)}`;
}

export function npz() {
  const files = npyFiles();
  const members = { "a.npy": files[0], "ü/b.npy": files.at(-1) };
  const extra = { 2: bytesOf(integerText(files[1].length, 8).repeat(2)) };
  const zips = [
    zipOf(members),
    zipOf(members, true),
    asZip64(zipOf({ "a.npy": files[2] })),
    textOf(zipSync({ "a.npy": [bytesOf(files[1]), { extra, comment: "note", mtime: "2000-01-01" }] }))
      // fflate will not write the id of the zip64 field, which is 1.
      .replaceAll("\x02\0\x10\0", "\x01\0\x10\0"),
    zipOf({
      "coefficients.bin": textOf(written((array) => nd.encode(array, { format: "nd4j" }), REAL_DTYPES)[0]),
      notes: "x",
    }),
  ];
  const make = (dice) => {
    if (!dice.oneIn(4)) return mutateText(dice, dice.pick(zips));
    const name = dice.pick(["b.npy", "b", "a", ".npy", "x/data.pkl", "__proto__.npy"]);
    return zipOf({ "a.npy": dice.pick(files), [name]: mutateNpy(dice, dice.pick(files)) }, dice.oneIn(50));
  };
  return { make, run: readArrays, refusals: REFUSALS };
}

const ND4J_WORDS = "HEAP JAVACPP LONG_SHAPE INT LONG FLOAT HALF BFLOAT16 BOOL UBYTE UTF8 COMPRESSED".split(" ");

/** A stream of any generation from its parts, so that its counts and strings stay in step. */
function nd4jOf({ mode, words, type, count }) {
  const width = ["HEAP", "JAVACPP"].includes(mode) ? 4 : 8;
  const string = (text) => integerText(`${text}`.length, 2, true) + text;
  const integer = (value) => integerText(Number.isInteger(value) ? value : 0, width, true);
  const record = (length, name) => string(mode) + integer(length) + string(name);
  const information = [words].flat();
  const start = record(information.length, width === 4 ? "INT" : "LONG") + information.map(integer).join("");
  return start + record(count, type) + "\x3f\x80\x01\x02".repeat(count > 0 && count < 100 ? count : 0);
}

export function nd4j() {
  const files = written((array) => textOf(nd.encode(array, { format: "nd4j" })), REAL_DTYPES);
  const parts = [
    { mode: "MIXED_DATA_TYPES", words: [3, 2, 2, 3, 1, 6, 2, 8192, 0, 99], type: "FLOAT", count: 12 },
    { mode: "JAVACPP", words: [2, 2, 3, 1, 2, 0, 1, 102], type: "INT", count: 6 },
    { mode: "LONG_SHAPE", words: [0, 0, 1, 99], type: "FLOAT", count: 1 },
  ];
  const make = (dice) => {
    const stream = dice.oneIn(2)
      ? mutateText(dice, dice.pick(files), ND4J_WORDS)
      : nd4jOf(Object(mutateTree(dice, dice.pick(parts), ND4J_WORDS)));
    return dice.oneIn(6) ? dice.pick([..."\x03\x03\x07\x0d\x1f"]) + dice.pick(files) + stream : stream;
  };
  return { make, run: readArrays, refusals: REFUSALS };
}

export function safetensors() {
  const options = { format: "safetensors", metadata: { note: "é" } };
  const files = written(
    (a) => textOf(nd.encodeAll({ a, b: nd.ones([2], { dtype: "float16" }) }, options)),
    REAL_DTYPES,
  );
  const words = ["BF16", "F16", "F32", "I64", "U8", "BOOL", "F8_E4M3", "__metadata__"];
  const make = (dice) => {
    const file = dice.pick(files);
    if (dice.oneIn(4)) return mutateText(dice, file, words);
    const end = 8 + bytesOf(file).readUInt32LE(0);
    const header = mutateJson(dice, JSON.parse(file.slice(8, end)), words);
    return integerText(header.length, 8) + header + file.slice(end);
  };
  return { make, run: readArrays, refusals: REFUSALS };
}

const PROXY_WORDS = [...DTYPES, "c", "f", "AA==", "AgI=", "===="];
const PROXY_REFUSALS = [...REFUSALS, "argument", "dtype", "shape"];

export function arrayJson() {
  const proxies = [...written((array) => array.toJSON()), ...written((array) => ({ ...nd.toProxy(array) }))];
  return {
    make: (dice) => mutateTree(dice, dice.pick(proxies), PROXY_WORDS),
    run: (proxy) => void nd.scope(() => nd.fromProxy(proxy).toTypedArray()),
    refusals: PROXY_REFUSALS,
  };
}

export function savedStash() {
  const files = npyFiles();
  const index = {
    version: 1,
    entries: [
      ["a", "a"],
      ["7", 7],
      ["arr_2", "7"],
    ],
  };
  const make = (dice) => {
    const members = { "a.npy": dice.pick(files), "7.npy": files[0], "arr_2.npy": files[1] };
    const isIndexChanged = !dice.oneIn(5);
    if (!isIndexChanged) members["7.npy"] = mutateNpy(dice, files[0]);
    const json = isIndexChanged ? mutateJson(dice, index, ["a", "7", "arr_2"]) : JSON.stringify(index);
    const list = npyOf(`{'descr': '|S${json.length}', 'fortran_order': False, 'shape': (1,)}`, json);
    return zipOf({ "__ndwasm_stash__.npy": dice.oneIn(20) ? dice.pick(files) : list, ...members });
  };
  const run = (file) => {
    using stash = nd.stash("restored");
    try {
      nd.decodeStash(bytesOf(file), stash);
    } catch (error) {
      throw stash.size === 0 ? error : new Error("a refused file changed the stash", { cause: error });
    }
    for (const key of stash.keys()) stash.get(key).dispose();
  };
  return { make, run, refusals: REFUSALS };
}

export function pendingWrites() {
  const table = nd.zeros([4, 3], { dtype: "float32" });
  const exported = nd.scope(() => {
    const proxy = new nd.AveragingProxy(table);
    for (const [row, key] of [
      [0, 0],
      [3, 0],
      [3, 2],
    ])
      proxy.writeable(row, key);
    return proxy.exportWrites();
  });
  const seeds = [structuredClone(exported), JSON.parse(JSON.stringify(exported))];
  const run = (writes) => {
    using proxy = new nd.AveragingProxy(table);
    try {
      proxy.importWrites(writes);
    } catch (error) {
      throw proxy.collapseWrites() ? new Error("refused writes were kept", { cause: error }) : error;
    }
    proxy.collapseWrites();
  };
  return {
    make: (dice) => mutateTree(dice, dice.pick(seeds), PROXY_WORDS),
    run,
    refusals: [...PROXY_REFUSALS, "index"],
  };
}
