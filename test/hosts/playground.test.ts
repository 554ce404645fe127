// The playground in Chromium, as `npm run playground` serves it and as it opens from disk.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadVectors } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { externalTensor, model } from "../onnx/models.js";
import { sampleFile } from "../support/outside.js";
import { launchChromium } from "./pages.js";

const addresses = { "from disk": pathToFileURL("examples/playground/index.html").href, served: "" };
let server = null;

beforeAll(async () => {
  server = spawn(process.execPath, ["scripts/serve-playground.js"], { env: { ...process.env, PORT: "0" } });
  [addresses.served] = String(await once(server.stdout, "data")).match(/http\S+/);
});
afterAll(() => void server.kill());

/** Whatever the test does, the page must ask for nothing but its own files, and complain of nothing. */
async function openPage(context, how = "served", options = {}) {
  const page = await (await launchChromium(context)).newPage(options);
  const root = new URL("../..", addresses[how]).href;
  const ownFile = /^(examples\/playground\/([\w-]+\.\w+)?|dist\/ndwasm\.min\.js|build\/sample-text\.js)$/;
  const complaints = [];
  page.setDefaultTimeout(100_000);
  page.on("pageerror", ({ message }) => complaints.push(message));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith("blob:") && !ownFile.test(url.replace(root, ""))) complaints.push(`a request for ${url}`);
  });
  context.onTestFinished(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });
  await page.goto(addresses[how]);
  return Object.assign(page, { complaints });
}

/** Drops files, given as contents by name. */
async function drop(page, files) {
  const encoded = Object.entries(files).map(([name, contents]) => [name, Buffer.from(contents).toString("base64")]);
  const dataTransfer = await page.evaluateHandle((list) => {
    const transfer = new DataTransfer();
    for (const [name, text] of list) transfer.items.add(new File([Uint8Array.fromBase64(text)], name));
    return transfer;
  }, encoded);
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

const see = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const answersOn = (page) => page.locator("#answers bdi").allTextContents();
const cellsOf = (page, label) =>
  page
    .locator(`table[aria-label="${label}"] tbody tr`)
    .evaluateAll((rows) => rows.map(({ cells }) => [...cells].map((cell) => cell.textContent)));
const dotsOn = (page) =>
  page.locator("#map g").evaluateAll((marks) => {
    const place = ({ cx, cy }) => [cx.baseVal.value, cy.baseVal.value];
    return Object.fromEntries(marks.map((mark) => [mark.dataset.word, place(mark.querySelector("circle"))]));
  });

async function lookUp(page, word) {
  await page.getByLabel("Word", { exact: true }).fill(word);
  await page.keyboard.press("Enter");
}

async function changeSettings(page, settings) {
  if (await page.locator("#settings").isHidden()) await page.getByText("Settings").click();
  for (const [label, value] of Object.entries(settings)) await page.getByLabel(label).fill(String(value));
}

const FRUIT = ["apple", "pear", "plum", "fig", "café"];
const TOOLS = ["saw", "drill", "file", "axe", "awl"];
const CORPUS = `${FRUIT.join(" ")}\n${TOOLS.join(" ")}\n`.repeat(2000);
const ROYALS = "man 1 0 0.1\nwoman 1 1 0.1\nking 1 0 1.5\nqueen 1 1 1.5\napple -1 0.2 0\n";
const MARKUP = "<img/src=x/onerror=console.log(1)>";

const WEIGHTS = new Uint8Array(Float32Array.of(1, 2, 3, -4).buffer);
const MODEL_FILES = {
  "net.onnx": model({
    inputs: { x: ["float32", ["batch", 2]] },
    weights: { w: externalTensor([2, 2], { location: "net.data" }) },
    nodes: ["h = MatMul x w", "y = Abs h"],
  }),
  "net.data": WEIGHTS,
};
const ARRAY_FILE = nd.scope(() =>
  nd.encodeAll({ cube: nd.arange(24).reshape([2, 3, 4]), wide: nd.zeros([70, 90]), labels: ["cat", MARKUP] }),
);

describe.for(["served", "from disk"])("%s", (how) => {
  test("dropped texts are trained on, and the download is what is on show", async (context) => {
    const page = await openPage(context, how);
    await drop(page, { "a.txt": CORPUS, "b.txt.gz": gzipSync("zip apple\n".repeat(5)) });
    await see(page, "#stage", "Trained");
    await lookUp(page, " Saw ");
    const answers = await answersOn(page);
    expect(answers.slice(0, 4).sort()).toEqual(TOOLS.slice(1).sort());

    for (const extension of [".bin", ".txt"]) {
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByText(`Download ${extension}`).click(),
      ]);
      using vectors = await loadVectors(await download.path());
      expect([download.suggestedFilename(), vectors.size, vectors.dim]).toEqual([`vectors${extension}`, 11, 64]);
      expect(vectors.similar("saw").map(({ key }) => key)).toEqual(answers);
    }
  });

  test("errors appear on the page, and cost nothing that was on it", async (context) => {
    const page = await openPage(context, how);
    await drop(page, { "royals.txt": ROYALS });
    await see(page, "#words-title", "5 words");
    for (const [files, message] of [
      [{ "cut.npz": ARRAY_FILE.subarray(0, 300) }, /cut\.npz.*zip/],
      [{ "cut.onnx": MODEL_FILES["net.onnx"].subarray(0, 40) }, "cut.onnx"],
      [{ "short.vec": "2 2\na 0.5 0.5\nb 0.5\n" }, "short.vec"],
      [{ "a.txt": CORPUS, "b.npy": "" }, "Open b.npy by itself"],
      [{ "few.txt": "each word once" }, "minCount"],
      [{ "latin.txt": Buffer.from(CORPUS, "latin1") }, /latin\.txt.*UTF-8/],
    ]) {
      await drop(page, files);
      await see(page, "[role=alert]", message);
    }
    await lookUp(page, "quene");
    await see(page, "[role=alert]", 'did you mean "queen"');
    await lookUp(page, "queen");
    expect([await page.getByRole("alert").count(), (await answersOn(page))[0]]).toEqual([0, "king"]);

    await page.getByLabel("Encoding").selectOption("windows-1252");
    await page.getByText("Retrain").click();
    await see(page, "#words-title", "latin.txt");
    expect(await dotsOn(page)).toHaveProperty("café");
  });

  test("the page is not allowed to open a connection, even to its own server", async (context) => {
    const page = await openPage(context, how);
    const attempt = (url) =>
      fetch(url, { mode: "no-cors" }).then(
        () => "sent",
        () => "refused",
      );
    expect(await page.evaluate(attempt, addresses.served)).toBe("refused");
    expect(page.complaints.splice(0).join()).toMatch(/Content Security Policy/);
  });

  test("a model shows its inputs, its outputs and a profile", async (context) => {
    const page = await openPage(context, how);
    await drop(page, MODEL_FILES);
    await see(page, "#timing", /A run[\d.]+ ms/);
    expect(await page.locator("#inputs").textContent()).toContain("xfloat32 [batch, 2]");
    expect((await cellsOf(page, "Profile")).map(([op]) => op).sort()).toEqual(["Abs", "MatMul"]);

    await page.getByLabel("Shape").fill("3, 5");
    await page.keyboard.press("Enter");
    await see(page, "[role=alert]", "must be float32 [batch, 2]");
    await page.getByLabel("Shape").fill("2, 2");
    await page.getByRole("spinbutton", { name: "Value" }).fill("10");
    await page.keyboard.press("Enter");
    await see(page, "#timing", "Output");
    expect(await cellsOf(page, "Outputs")).toEqual([["y", "float32 [2, 2]", "40, 20, 40, 20"]]);
  });
});

test("from disk, the sample gives sensible neighbours and analogies", async (context) => {
  const page = await openPage(context, "from disk");
  await page.getByRole("button", { name: "Try the sample" }).click();
  await see(page, "#stage", "Trained on 1 thread");

  const countries = ["britain", "spain", "germany", "russia", "portugal", "netherlands", "italy", "austria"];
  expect((await answersOn(page)).filter((word) => countries.includes(word)).length).toBeGreaterThan(4);
  await page.getByLabel("Solve the analogy").click();
  expect((await answersOn(page)).slice(0, 3)).toContain("spanish");

  const heights = await page.locator("#loss circle").evaluateAll((dots) => dots.map(({ cy }) => cy.baseVal.value));
  expect(heights).toHaveLength(5);
  expect(heights[4]).toBeGreaterThan(heights[0]);
});

test("when served, it trains on every core, and the vectors can be used as they improve", async (context) => {
  const page = await openPage(context);
  await changeSettings(page, { Epochs: 1_000_000 });
  await drop(page, { "a.txt": CORPUS });
  await page.waitForFunction(() => globalThis.nd.info().workers === navigator.hardwareConcurrency - 1);
  await see(page, "#words-title", "part trained");
  await lookUp(page, "fig");
  const first = await page.locator("#answers li").first().elementHandle();
  await first.waitForElementState("hidden");
  expect([await page.locator("#question").textContent(), await page.locator("#stop").isVisible()]).toEqual([
    "Nearest to fig",
    true,
  ]);
});

test("Stop keeps the vectors so far, and a new text takes over from a run", async (context) => {
  const page = await openPage(context);
  await changeSettings(page, { Epochs: 1_000_000 });
  await drop(page, { "first.txt": CORPUS });
  await see(page, "#stage", "Epoch");
  await drop(page, { "second.txt": CORPUS });
  await see(page, "#corpus", "second.txt");
  await see(page, "#stage", "Epoch");
  await page.getByRole("button", { name: "Stop" }).click();
  await see(page, "#stage", "Stopped");
  expect(await page.locator("#words-title").textContent()).toBe("10 words from second.txt, part trained");
  expect(await page.locator("#progress").evaluate(({ value }) => value)).toBeLessThan(0.5);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("lines of integer ids are a corpus, and not a table of vectors", async (context) => {
  const page = await openPage(context);
  await drop(page, { "baskets.txt": "1 2 3\n4 5 6\n".repeat(50) });
  await see(page, "#stage", "Trained");
  expect(await page.locator("#words-title").textContent()).toBe("6 words from baskets.txt");
});

test("the map spreads words along their principal axis, a drag moves it, and a click picks a word", async (context) => {
  const page = await openPage(context);
  await drop(page, { "arc.vec": "west 9 -1 0\nmiddle 9 0 0.1\nnear 9 0.5 0\neast 9 1 0\n" });
  await see(page, "#map", "east");
  const { west, middle, near, east } = await dotsOn(page);
  const along = ([x]) => (x - west[0]) / (east[0] - west[0]);
  expect([along(middle), along(near)]).toEqual([expect.closeTo(0.5, 1), expect.closeTo(0.75, 1)]);

  const label = page.locator("#map text", { hasText: "east" });
  const { x, y } = await label.boundingBox();
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 15, y + 25);
  await page.mouse.up();
  expect((await dotsOn(page)).east).toEqual([expect.closeTo(east[0] + 10, 0), expect.closeTo(east[1] + 20, 0)]);
  expect(await page.locator("#question").textContent()).toBe("Nearest to middle");
  await label.click();
  expect(await answersOn(page)).toEqual(["near", "middle", "west"]);
});

test("an array file shows its members, and any slice of them", async (context) => {
  const page = await openPage(context);
  await drop(page, { "no extension": ARRAY_FILE });
  await see(page, "#member-facts", "Typefloat64 [2, 3, 4]Least0Mean11.5Greatest23");
  await page.getByLabel("Slice, as in NumPy").fill("-1, ::2, 1:3");
  await page.keyboard.press("Enter");
  expect(await cellsOf(page, "Values")).toEqual([
    ["0", "13", "14"],
    ["1", "21", "22"],
  ]);
  await page.getByRole("button", { name: "wide" }).click();
  await see(page, "#values-note", "50 of 70 rows, 30 of 90 columns");
});

test("a trained model runs on made-up inputs, and on real ones gives ONNX Runtime's outputs", async (context) => {
  const read = (name) => readFileSync(sampleFile(context, `onnx/silero_vad/${name}`));
  using expected = nd.decode(read("outputs.npz"), { name: "output" });
  const page = await openPage(context);
  await drop(page, { "vad.onnx": read("model.onnx") });
  await see(page, "#timing", "float32 [1, 1]");
  await drop(page, { "vad.onnx": read("model.onnx"), "inputs.npz": read("inputs.npz") });
  await see(page, "#timing", "float32 [4, 1]");
  const [[, , values]] = await cellsOf(page, "Outputs");
  expect(values.split(", ").map(Number)).toEqual(Array.from(expected.data, (value) => expect.closeTo(value, 3)));
});

test("markup in words, members and file names stays text", async (context) => {
  const page = await openPage(context);
  await drop(page, { [`${MARKUP}.vec`]: `${ROYALS}${MARKUP} 0.5 1 0\n` });
  await see(page, "#words-title", MARKUP);
  await page.locator("#answers").getByText(MARKUP).click();
  await see(page, "#question", MARKUP);
  await see(page, "#map text", "<img/src");
  await lookUp(page, `${MARKUP}!`);
  await see(page, "[role=alert]", MARKUP);
  await drop(page, { "a.npz": ARRAY_FILE });
  await page.getByRole("button", { name: "labels" }).click();
  await see(page, "#values", MARKUP);
  await drop(page, { "a.onnx": model({ inputs: { [MARKUP]: ["float32", [1]] }, nodes: [`y = Abs ${MARKUP}`] }) });
  await see(page, "legend", MARKUP);
  expect(await page.locator("img").count()).toBe(0);
});

test("everything can be done by keyboard", async (context) => {
  const page = await openPage(context);
  const { keyboard } = page;
  const hasFocus = (selector) => page.evaluate((wanted) => document.activeElement.matches(wanted), selector);
  async function tabTo(selector, key = "Tab") {
    for (let presses = 0; presses < 40 && !(await hasFocus(selector)); presses++) await keyboard.press(key);
    expect(await hasFocus(selector), selector).toBe(true);
  }
  const [chooser, download] = ["filechooser", "download"].map((event) => page.waitForEvent(event));

  await tabTo("#sample");
  await keyboard.press("Enter");
  await see(page, "#stage", "Epoch");
  await tabTo("#stop");
  await keyboard.press("Space");
  await see(page, "#stage", "Stopped");
  expect(await hasFocus("#again")).toBe(true);

  await tabTo("#choose", "Shift+Tab");
  await keyboard.press("Enter");
  await (await chooser).setFiles({ name: "royals.txt", mimeType: "text/plain", buffer: Buffer.from(ROYALS) });
  await see(page, "#words-title", "royals.txt");
  await tabTo("#download-binary");
  await keyboard.press("Enter");
  await download;
  for (const [field, word] of Object.entries({ a: "man", b: "king", c: "woman" })) {
    await tabTo(`[name=${field}]`);
    await keyboard.type(word);
  }
  await keyboard.press("Enter");
  await tabTo("#answers button");
  await keyboard.press("Enter");
  expect([await page.locator("#question").textContent(), await hasFocus("#answers button")]).toEqual([
    "Nearest to queen",
    true,
  ]);

  await tabTo("#map");
  const before = await dotsOn(page);
  const towardsApple = before.apple[0] < before.queen[0] ? "ArrowLeft" : "ArrowRight";
  for (const key of ["+", ...Array(14).fill(towardsApple)]) await keyboard.press(key);
  expect(await dotsOn(page)).not.toHaveProperty("queen");
  await keyboard.press("Enter");
  await see(page, "#question", "apple");

  await tabTo("[aria-controls=arrays]", "Shift+Tab");
  await keyboard.press("Enter");
  await see(page, "h2", "Look inside an array file");
});

test("every view fits a phone, however long its words", async (context) => {
  const page = await openPage(context, "served", { viewport: { width: 320, height: 640 }, hasTouch: true });
  const long = "w".repeat(300);
  for (const [files, selector, text] of [
    [{ [`${long}.txt`]: `${CORPUS}${`apple ${long}\n`.repeat(9)}` }, "#stage", "Trained"],
    [{ [`${long}.npz`]: nd.scope(() => nd.encodeAll({ [long]: nd.eye(90) })) }, "#values", "29"],
    [MODEL_FILES, "#timing", "Output"],
    [{ [`${long}.npy`]: "damaged" }, "[role=alert]", long],
  ]) {
    await drop(page, files);
    await see(page, selector, text);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), selector).toBe(320);
  }
});

test("the server gives the page's files and no others", async () => {
  const statusOf = async (path) => (await fetch(new URL(path, addresses.served), { method: "HEAD" })).status;
  const paths = ["/", "/dist/ndwasm.min.js", "/package.json", "/examples/playground/..%2f..%2fpackage.json"];
  expect(await Promise.all(paths.map(statusOf))).toEqual([200, 200, 404, 404]);
});
