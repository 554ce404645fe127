// The view of an array file.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { cellsOf, drop, enter, press, reusePage, see, seeMessage, textOf, textsOf } from "./driver.js";
import { ARRAY_FILE, npy } from "./samples.js";

async function openArray(page, name, make) {
  await drop(page, { [name]: npy(make) });
  await see(page, "#arrays-title", name);
}

/** The picture's size in pixels and on the screen, the pixels that differ from its last row's first, and its first. */
const pictureOn = (page) =>
  page.evaluate(() => {
    const canvas = document.querySelector<HTMLCanvasElement>("#picture");
    const { width, height, clientWidth, clientHeight } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, width, height);
    const pixels = new Uint32Array(data.buffer);
    const marked = [...pixels.keys()].filter((at) => pixels[at] !== pixels.at(-width));
    return { width, height, clientWidth, clientHeight, marked: marked.slice(0, 999), first: [...data.subarray(0, 4)] };
  });

test("a picture keeps a thin line, has a legend, and is an image if the array is one", async (context) => {
  const page = await reusePage(context);
  await openArray(page, "eye.npy", () => nd.eye(1000, { k: 1, dtype: "uint8" }));
  const { width, height, clientWidth, marked } = await pictureOn(page);
  const places = marked.map((at) => [Math.floor(at / width), at % width]);
  expect(new Set(places.map(([row]) => row)).size).toBe(height);
  expect(places.filter(([row, column]) => column !== row && column !== row + 1)).toEqual([]);
  expect(clientWidth).toBeGreaterThanOrEqual(width);
  expect(await textsOf(page, "#legend span")).toEqual(["0", "1"]);

  await openArray(page, "dip.npy", () => {
    const ones = nd.ones([3000, 4]);
    ones.set([1501, 2], -5);
    return ones;
  });
  expect(await pictureOn(page)).toMatchObject({ marked: [expect.any(Number)], clientWidth: 90, clientHeight: 270 });

  const orange = (dtype, scale) => nd.multiply(nd.ones([224, 224, 1]), [scale, 0.4 * scale, 0]).astype(dtype);
  for (const [name, make] of Object.entries({
    "bytes.npy": () => orange("uint8", 255),
    "floats.npy": () => orange("float32", 1),
    "planes.npy": () => orange("float32", 1).transpose([2, 0, 1]).slice(null),
  })) {
    await openArray(page, name, make);
    expect(await pictureOn(page), name).toMatchObject({ width: 224, height: 224, first: [255, 102, 0, 255] });
  }
  await openArray(page, "grey.npy", () => orange("uint8", 255).slice("...", ":1"));
  expect(await pictureOn(page)).toMatchObject({ width: 224, height: 224 });
});

test("the stored values can be read, whatever the dtype", async (context) => {
  const page = await reusePage(context);
  await openArray(page, "times.npy", () => nd.array([1700000000.25, 1700000100.5]));
  expect(await textsOf(page, "#values td")).toEqual(["1700000000.25", "1700000100.5"]);
  expect(await textsOf(page, "#member-facts dd")).toEqual([
    "float64 [2]",
    "1700000000.25",
    "1700000050.375",
    "1700000100.5",
  ]);
  await openArray(page, "large.npy", () => nd.array([123456789, 987654321]));
  expect(await textOf(page, "#member-facts")).toContain("Mean555555555");

  for (const [dtype, values, shown] of [
    ["float32", [0.1, 16777215, Number.NaN, -Infinity], ["0.1", "16777215", "NaN", "-Infinity"]],
    ["int64", [2n ** 53n + 1n, 0n, 1n, -1n], ["9007199254740993", "0", "1", "-1"]],
    ["bool", [true, false, false, true], ["true", "false", "false", "true"]],
    ["float16", [0.5, 2049, 0, 1], ["0.5", "2048", "0", "1"]],
    ["complex64", [{ re: 0.1, im: -2 }, 0, 1, 2], ["0.1-2j", "0+0j", "1+0j", "2+0j"]],
  ]) {
    await openArray(page, `${dtype}.npy`, () => nd.array(values, { dtype }).reshape([2, 2]));
    expect(await textsOf(page, "#values td")).toEqual(shown);
  }
  await openArray(page, "scalar.npy", () => nd.array(7));
  expect(await textsOf(page, "#values td")).toEqual(["7"]);
  await openArray(page, "none.npy", () => nd.zeros([0, 3]));
  await see(page, "#values-note", "no elements");
});

test("a slice is headed by the array's own indices, and a mistyped one is explained", async (context) => {
  const page = await reusePage(context);
  const slice = (text) => enter(page, "[name=spec]", text);
  await drop(page, { "sliced.npz": ARRAY_FILE });
  await see(page, "#arrays-title", "sliced.npz");
  await slice("[-1, ::-2, 1:3]");
  expect(await cellsOf(page, "Values")).toEqual([
    ["", "1", "2"],
    ["2", "21", "22"],
    ["0", "13", "14"],
  ]);
  await slice("1:, ..., -2:");
  expect((await cellsOf(page, "Values")).slice(0, 2)).toEqual([
    ["", "2", "3"],
    ["0", "14", "15"],
  ]);

  await press(page, "wide");
  expect(await textOf(page, "#values-note")).toContain("50 of 70 rows, 30 of 90 columns");
  await slice("50:, 30:");
  const [headings, firstRow] = await cellsOf(page, "Values");
  expect([headings[1], ...firstRow.slice(0, 2)]).toEqual(["30", "50", String(50 * 90 + 30)]);
  for (const [text, message] of [
    ["70", "no index 70 on axis 0"],
    ["1;2", "“1;2” is neither an index"],
    ["1 2", "“1 2” is neither an index"],
    ["[1][2]", "“[1][2]” is neither an index"],
    [", 2", "“” is neither an index"],
    ["0, 0, 0", "more parts than the shape [70, 90] has axes"],
  ]) {
    await slice(text);
    await seeMessage(page, message);
  }
});
