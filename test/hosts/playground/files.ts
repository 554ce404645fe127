// What the page makes of the files that it is given, wrong ones included.
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { encodeVectors, loadVectors, train } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { dotsOn, drop, press, reusePage, see, seeMessage, textOf, usedBytes } from "./driver.js";
import { ARRAY_FILE, CORPUS, MODEL_FILES, npz, RAIN, ROYALS } from "./samples.js";

const bytes = (text) => Buffer.from(text, "latin1");
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(String(text))])));

test("a wrong file is told what it is and what to do next, and costs nothing that is on the page", async (context) => {
  const page = await reusePage(context);
  await drop(page, { "kept.txt": ROYALS });
  await see(page, "#words-title", "kept.txt");
  const used = await usedBytes(page);
  for (const [files, message] of [
    [{ "nothing.txt": "" }, "nothing.txt is empty. Drop a text"],
    [{ "cat.png": bytes("\x89PNG\r\n\x1a\n\0\0\0\rIHDR") }, /cat.png is a picture.*numpy.save/],
    [{ "photo.txt": bytes("\xff\xd8\xff\xe0\0\x10JFIF") }, "photo.txt is a picture"],
    [{ "net.pt": zip({ "net/data.pkl": "", "net/version": "3" }) }, /net.pt is a PyTorch checkpoint.*onnx.export/],
    [{ "old.pt": bytes("\x80\x02\x8a\nl\xfc") }, "old.pt is a Python pickle"],
    [{ "book.xlsx": zip({ "[Content_Types].xml": "" }) }, /book.xlsx is an office document.*CSV/],
    [{ "paper.pdf": "%PDF-1.7\n" }, "paper.pdf is a PDF"],
    [{ "text.bz2": "BZh91AY&SY" }, "text.bz2 is an archive. Unpack it"],
    [{ "two.zip": zip({ "a.txt": "a b", "b.txt": "c d" }) }, /two.zip is a zip.*Unpack it/],
    [{ "net.onnx": "version https://git-lfs.github.com/spec/v1\n" }, "net.onnx is a Git LFS pointer"],
    [{ "page.npy": "<!doctype html><p>Not found" }, "page.npy is a web page"],
    [{ "noise.dat": bytes("\x01\x02\x03\x04\x05") }, "noise.dat is neither text nor"],
    [{ "cut.gz": gzipSync(CORPUS).subarray(0, 12) }, "cut.gz is a gzip file that is empty or damaged"],
    [{ "cut.npz": ARRAY_FILE.subarray(0, 300) }, "cut.npz is an array file, but is damaged"],
    [{ "cut.onnx": MODEL_FILES["net.onnx"].subarray(0, 40) }, "cut.onnx could not be read as an ONNX model"],
    [{ "short.vec": "2 2\na 0.5 0.5\nb 0.5\n" }, /short.vec could not be read as word vectors.*(line|row) \d/s],
    [{ "nan.npz": npz(() => ({ keys: ["a"], vectors: nd.full([1, 2], Number.NaN) })) }, /nan.npz has vectors with NaN/],
    [{ "few.txt": "each word once" }, /too little to learn from in few.txt.*“Least word count”/],
    [{ "list.txt": "apple\npear\n".repeat(9) }, "too little to learn from in list.txt"],
    [{ "a.txt": CORPUS, "b.npz": ARRAY_FILE }, "Open b.npz by itself"],
    [{ "a.txt": CORPUS, "c.csv": RAIN }, "Open c.csv by itself"],
  ]) {
    await drop(page, files);
    await seeMessage(page, message);
  }

  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [resolve("examples/playground/styles")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 400, data });
  }
  await seeMessage(page, /styles is a folder.*“Open…”/);
  await see(page, "#words-title", "5 words from kept.txt");
  expect(await usedBytes(page)).toBe(used);
});

test("a corpus, vectors and a table are told apart, and the page asks where it cannot tell", async (context) => {
  const page = await reusePage(context);
  using vectors = await loadVectors(new Blob([ROYALS]));
  using model = await train([CORPUS], { dim: 4, epochs: 1 });
  const [trained, opened, tabled, asked] = ["#corpus", "#words-title", "#table-title", "#message.question"];
  for (const [name, contents, place] of [
    ["prices.txt", "the green tea costs 3.50\nthe milk coffee costs 4.25\n".repeat(9), trained],
    ["ids.txt", "1 2 3\n4 5 6\n".repeat(9), trained],
    ["prose.txt", "Well, yes, it is so.\nIt is not so.\nSo, is it?\n".repeat(9), trained],
    ["menu.txt", "tea 3.50\ncoffee 4.25\n".repeat(9), asked],
    ["euros.txt", "green tea 3,50\nmilk coffee 4,25\n".repeat(9), asked],
    ["sales.txt", "green tea 2 3.50\nmilk coffee 1 4.25\n".repeat(9), asked],
    ["baskets.csv", "tea,milk\nbread,jam,butter\ntea,jam,milk,eggs\n".repeat(9), asked],
    ["headed.txt", "2 2\nup 0.5 1\ndown 1 0.5\n", opened],
    ["tabs.txt", ROYALS.replaceAll(" ", "\t"), opened],
    ["binary.gz", gzipSync(encodeVectors(vectors, { format: "binary" })), opened],
    ["glove.zip", zip({ "glove.txt": ROYALS }), opened],
    ["saved.npz", encodeVectors(vectors, { format: "npz" }), opened],
    ["model.npz", model.encode(), opened],
    ["lock.npz", npz(() => ({ keys: ["a"], vectors: ["b"] })), "#arrays-title"],
    ["rain.txt", RAIN, tabled],
    ["matrix.txt", "0.5 1.5 2.5\n3.5 4.5 5.5\n", tabled],
    ["names.csv", "name\nAda Lovelace\nAlan Turing\n", tabled],
  ]) {
    await drop(page, { [name]: contents });
    await see(page, place, name);
    if (place === trained) await see(page, "#stage", "Trained");
  }

  await drop(page, { "menu.txt": "item price\ntea 3.50\ncoffee 4.25\n" });
  await press(page, "A table");
  await see(page, "#columns", "pricenumbersLeast3.5");
  await page.getByLabel("Read menu.txt as").selectOption("Text to train on");
  await seeMessage(page, "too little to learn from in menu.txt");
});

test("the page asks for an encoding with a word to judge by, and each file starts from UTF-8", async (context) => {
  const page = await reusePage(context);
  const wordsFrom = async (source) => {
    await see(page, "#words-title", new RegExp(`from ${source}$`));
    return Object.keys(await dotsOn(page)).filter((word) => /\P{ASCII}/u.test(word));
  };
  await drop(page, { "latin.txt": bytes(CORPUS) });
  await seeMessage(page, "latin.txt is not UTF-8");
  await press(page, "Western: café");
  expect(await wordsFrom("latin.txt")).toEqual(["café"]);

  await drop(page, { "utf8.txt": CORPUS });
  expect(await wordsFrom("utf8.txt")).toEqual(["café"]);
  await drop(page, { "wide.txt": Buffer.from(`\ufeff${CORPUS}`, "utf16le") });
  expect(await wordsFrom("wide.txt")).toEqual(["café"]);

  await drop(page, { "utf8.txt": CORPUS, "late.txt.gz": gzipSync(bytes(`${"saw axe\n".repeat(20_000)}fig café\n`)) });
  await seeMessage(page, "late.txt.gz is not UTF-8");
  await press(page, "Western: café");
  expect(await wordsFrom("2 files")).toEqual(["café"]);
});

/** Runs in the page. Makes the library's next load wait for `finishLoad()`, as that of a large file would. */
function delayNextLoad() {
  const library = globalThis.nd;
  const delayed =
    (load) =>
    (...given) => {
      globalThis.nd = library;
      const gate = Promise.withResolvers();
      const result = gate.promise.then(() => load(...given));
      globalThis.finishLoad = async () => {
        gate.resolve();
        await Promise.allSettled([result]);
      };
      return result;
    };
  const { loadAll, loadCsv, embeddings, onnx } = library;
  globalThis.finishLoad = undefined;
  globalThis.nd = {
    ...library,
    loadAll: delayed(loadAll),
    loadCsv: delayed(loadCsv),
    embeddings: { loadVectors: delayed(embeddings.loadVectors), train: delayed(embeddings.train) },
    onnx: { loadOnnx: delayed(onnx.loadOnnx) },
  };
}

test("a slow file shows a sign, and gives way to the next file or to Cancel", async (context) => {
  const page = await reusePage(context);
  async function dropSlowly(files) {
    await page.evaluate(delayNextLoad);
    await drop(page, files);
    await page.waitForFunction(() => globalThis.finishLoad);
    await see(page, "#loading", "Reading");
  }
  async function expectOnly(name) {
    const used = await usedBytes(page);
    await page.evaluate(() => globalThis.finishLoad());
    expect(await page.locator("h2:visible, #loading:visible, #message:visible").first().textContent()).toBe(name);
    expect([await textOf(page, "#corpus"), await usedBytes(page)]).toEqual([expect.not.stringMatching("slow"), used]);
  }
  const slowFiles = [{ "slow.npz": ARRAY_FILE }, { "slow.csv": RAIN }, { "slow.vec": ROYALS }, { "slow.txt": CORPUS }];
  for (const [index, files] of [...slowFiles, MODEL_FILES, { "slow.npz": ARRAY_FILE.subarray(0, 99) }].entries()) {
    await dropSlowly(files);
    await drop(page, { [`small${index}.npz`]: ARRAY_FILE });
    await see(page, "#arrays-title", `small${index}.npz`);
    await expectOnly(`small${index}.npz`);
  }
  await dropSlowly(slowFiles[0]);
  await press(page, "Cancel");
  await expectOnly("small5.npz");
});
