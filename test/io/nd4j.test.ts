import { zipSync } from "fflate";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";
import { bytes, listsOf } from "./support.js";

const text = (string) => bytes([0, string.length], string);
const ints = (values) => bytes(Int32Array.from(values)).swap32();
const longs = (values) => bytes(BigInt64Array.from(values, BigInt)).swap64();

/** `words` is the shape information. */
function stream(words, type, count, data, mode = "MIXED_DATA_TYPES") {
  const [integers, name] = ["HEAP", "DIRECT", "JAVACPP"].includes(mode) ? [ints, "INT"] : [longs, "LONG"];
  const record = (length, typeName) => bytes(text(mode), integers([length]), text(typeName));
  return bytes(record(words.length, name), integers(words), record(count, type), data);
}

const vector = (...values) => stream([1, values.length, 1, 0, 1, 99], "INT", values.length, ints(values));

test.each(["HEAP", "DIRECT", "JAVACPP", "LONG_SHAPE", "MIXED_DATA_TYPES"])(
  "%s follows the strides",
  scoped((mode) => {
    const array = nd.decode(stream([3, 2, 2, 2, 1, 4, 2, 0, 0, 99], "INT", 8, ints([0, 1, 2, 3, 4, 5, 6, 7]), mode));
    expect([...array.data]).toEqual([0, 2, 4, 6, 1, 3, 5, 7]);
  }),
);

test(
  "what is written is the documented form",
  scoped(() => {
    const written = nd.encode(
      nd.array(
        [
          [1, 2, 3],
          [4, 5, 6],
        ],
        { dtype: "uint32", order: "f" },
      ),
      { format: "nd4j" },
    );
    expect(bytes(written)).toEqual(
      stream([2, 2, 3, 1, 2, 8388608 + 131072, 1, 102], "UINT32", 6, ints([1, 4, 2, 5, 3, 6])),
    );
  }),
);

test(
  "bfloat16, a padded scalar, an empty array and any stride along an axis of one",
  scoped(() => {
    const widened = nd.decode(stream([1, 2, 1, 2048, 1, 99], "BFLOAT16", 2, "\x3f\xc0\xc0\x00"));
    expect(widened.toTypedArray()).toEqual(Float32Array.of(1.5, -2));
    expect(nd.decode(stream([0, 0, 0, 131072, 1, 99], "INT", 1, ints([7]))).toArray()).toBe(7);
    expect(nd.decode(stream([0, 8192 + 8, 1, 99], "FLOAT", 0, "")).shape).toEqual([0]);
    expect(nd.decode(stream([2, 1, 2, -9, 1, 0, 1, 99], "INT", 2, ints([1, 2]))).toArray()).toEqual([[1, 2]]);
  }),
);

test(
  "a DataSet, a series of streams and a model",
  scoped(() => {
    const all = bytes([1 + 2 + 8 + 16], vector(1), vector(2), vector(3), vector(4));
    expect(listsOf(nd.decodeAll(all))).toEqual({ features: [1], labels: [2], featuresMask: [3], labelsMask: [4] });
    const shared = bytes([1 + 4 + 16], vector(1), vector(4));
    expect(listsOf(nd.decodeAll(shared))).toEqual({ features: [1], labels: [1], labelsMask: [4] });
    expect(nd.decode(shared, { name: "labels" }).toArray()).toEqual([1]);
    expect(listsOf(nd.decodeAll(bytes(vector(1), vector(2))))).toEqual({ arr_0: [1], arr_1: [2] });
    const model = nd.decodeAll(zipSync({ "configuration.json": bytes("{}"), "coefficients.bin": vector(5) }));
    expect([listsOf(model), [...model.skipped.keys()]]).toEqual([{ "coefficients.bin": [5] }, ["configuration.json"]]);
  }),
);

test.each([
  [
    stream([1, 2, 2, 0, 1, 99], "INT", 2, ints([1, 2])),
    "format",
    /ND4J stream.*strides \[2\], but the data record has 2/,
  ],
  [stream([1, 2, -1, 0, 1, 99], "INT", 2, ints([1, 2])), "format", /strides \[-1\]/],
  [stream([1, 1e9, 0, 0, 1, 99], "INT", 1, ints([1])), "format", /shape \[1000000000\]/],
  [stream([1, 1e9, 1, 0, 1, 99], "INT", 1e9, ints([1])), "format", /4000000000 bytes/],
  [stream([1, 1, 1, 0, 1, 100], "INT", 1, ints([1])), "format", /an order/],
  [stream([2, 1, 1, 0, 1, 99], "INT", 1, ints([1])), "format", /a rank/],
  [stream([1, 1, 1, 0, 1, 99], "INT32", 1, ints([1])), "format", /"INT32"/],
  [stream([33, ...Array(66).fill(1), 0, 1, 99], "INT", 1, ints([1])), "limit", /33 axes/],
  [stream([1, 1, 1, 4, 1, 99], "COMPRESSED", 4, text("FLOAT8")), "unsupported", /codec "FLOAT8"/],
  [stream([1, 1, 1, 0, 1, 99], "UTF8", 1, "a"), "unsupported", /strings/],
])("bad stream %#", (file, code, message) => {
  expect(() => nd.decode(file)).toThrow(ndError(code, message));
});

test("a DataSet's example metadata is named, and hides none of its arrays", () => {
  const arrays = bytes([1 + 2 + 32], vector(1), vector(2));
  using read = nd.decodeAll(bytes(arrays, "\xac\xed\0\x05sr\0\x13java.util.ArrayList"));
  expect([listsOf(read), [...read.skipped.keys()]]).toEqual([{ features: [1], labels: [2] }, ["exampleMetaData"]]);
  expect(() => nd.decodeAll(arrays)).toThrow(ndError("format", /example metadata/));
});
