// Each main job, wherever the page runs.
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, inject, test } from "vitest";
import { effort } from "../../support/effort.js";
import { ISOLATION, inFirefox, serve, writePage } from "../pages.js";
import {
  addresses,
  changeSettings,
  encodeFiles,
  openPage,
  PAGE_IN_PACKAGE,
  press,
  reusePage,
  see,
  startServer,
  textsOf,
} from "./driver.js";
import { ARRAY_FILE, CORPUS, MODEL_FILES, RAIN, ROYALS, TOOLS } from "./samples.js";

const FILES = {
  texts: encodeFiles({ "a.txt": CORPUS, "b.txt.gz": gzipSync("zip apple\n".repeat(5)) }),
  vectors: encodeFiles({ "royals.txt": ROYALS }),
  arrays: encodeFiles({ "no extension": ARRAY_FILE }),
  table: encodeFiles({ "rain.csv": RAIN }),
  model: encodeFiles(MODEL_FILES),
};

/** Runs in the page, or in one that has it in a frame, since Playwright cannot drive Firefox. Returns what it saw. */
async function doEachJob(files) {
  const window = (frames[0] ?? globalThis) as typeof globalThis;
  const one = (selector) => window.document.querySelector(selector);
  const texts = (selector) => Array.from(window.document.querySelectorAll(selector), (node) => node.textContent);
  async function until(selector, pattern) {
    while (!pattern.test(one(selector).textContent)) {
      if (!one("#message").hidden) throw new Error(one("#message").textContent);
      await new Promise(requestAnimationFrame);
    }
  }
  function drop(list) {
    const dataTransfer = new window.DataTransfer();
    for (const [name, text] of list) dataTransfer.items.add(new window.File([Uint8Array.fromBase64(text)], name));
    window.dispatchEvent(new window.DragEvent("drop", { dataTransfer }));
  }
  function enter(selector, value) {
    Object.assign(one(selector), { value }).form.requestSubmit();
  }

  drop(files.texts);
  await until("#words-title", /11 words from 2 files$/);
  enter("[name=word]", " Saw ");
  const trained = texts("#answers bdi").slice(0, 4).sort();

  drop(files.vectors);
  await until("#words-title", /5 words from royals.txt/);
  enter("[name=word]", "queen");
  const neighbours = texts("#answers bdi");

  drop(files.arrays);
  await until("#arrays-title", /no extension/);
  drop(files.table);
  await until("#table-title", /rain.csv/);

  drop(files.model);
  await until("#outputs", /float32/);
  enter("#inputs label:last-child input", "10");
  await until("#timing-facts", /A run[\d.]+\sms/);

  one("[aria-controls=simulation]").click();
  await until("#agreement", /After \d\d+ steps/);
  one("[aria-controls=words]").click();
  return {
    trained,
    neighbours,
    array: texts("#member-facts dd"),
    row: texts("#rows tbody tr:first-child td"),
    outputs: texts("#outputs .numbers span"),
    profile: texts("#profile tbody th").sort(),
    simulation: one("#agreement").textContent.split(", ").at(-1),
    hasThreads: window.nd.info().sharedMemory,
    hasSample: !one("#sample").hidden,
  };
}

const SEEN = {
  trained: TOOLS.slice(1).sort(),
  neighbours: ["king", "woman", "man", "apple"],
  array: ["float64 [2, 3, 4]", "0", "11.5", "23"],
  row: ["Köln", "61.5", "12"],
  outputs: ["40", "20"],
  profile: ["Abs", "MatMul"],
  simulation: "the three agree to the last bit.",
};

test("opened from the installed package, the page does each job, and offers no sample", async (context) => {
  const page = await openPage(context, "from the package");
  expect(page.complaints.splice(0)).toEqual([expect.stringContaining("ERR_FILE_NOT_FOUND")]);
  expect(await page.evaluate(doEachJob, FILES)).toEqual({ ...SEEN, hasThreads: false, hasSample: false });
});

test("in Firefox, the page does each job", async (context) => {
  const report = `(${doEachJob})(${JSON.stringify(FILES)}).catch(String)
    .then((seen) => fetch("/", { method: "POST", body: JSON.stringify(seen) }))`;
  const frame = `<iframe src="${PAGE_IN_PACKAGE}" width="1200" height="800"></iframe>`;
  const name = writePage(
    inject("userFolder"),
    `<meta charset="utf-8">${frame}<script>onload = () => ${report}</script>`,
  );
  const { origin, posted } = await serve(context, inject("userFolder"), ISOLATION);
  const seen = await inFirefox(context, `${origin}/${name}`, posted);
  expect(JSON.parse(seen)).toEqual({ ...SEEN, hasThreads: true, hasSample: false });
});

test("from disk, the sample gives sensible neighbours", async (context) => {
  const page = await openPage(context, "from disk");
  const epochs = effort(3, 5);
  await changeSettings(page, { epochs, dim: effort(32, 64) });
  await press(page, "Try the sample");
  await see(page, "#stage", "Trained on 1 thread");

  const countries = ["britain", "spain", "germany", "russia", "portugal", "netherlands", "italy", "austria", "prussia"];
  const answers = await textsOf(page, "#answers bdi");
  expect(answers.filter((word) => countries.includes(word)).length).toBeGreaterThan(3);
  await press(page, "Solve the analogy");
  await see(page, "#question", "french − france + spain");
  const heights = await page.locator("#loss circle").evaluateAll((dots) => dots.map(({ cy }) => cy.baseVal.value));
  expect(heights).toHaveLength(epochs);
  expect(heights.at(-1)).toBeGreaterThan(heights[0]);
});

test("served, the page does each job", async (context) => {
  const page = await openPage(context, "served");
  expect(await page.evaluate(doEachJob, FILES)).toEqual({ ...SEEN, hasThreads: true, hasSample: true });
});

test("the page may not connect even to its own server", async (context) => {
  const page = await reusePage(context);
  const attempt = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "refused",
    );
  expect(await page.evaluate(attempt, addresses.served)).toBe("refused");
  expect(page.complaints.splice(0).join()).toMatch(/Content Security Policy/);
});

test("the installed package serves the page with the headers that give it threads", async (context) => {
  const address = await startServer(join(inject("userFolder"), "node_modules/ndwasm"), context.onTestFinished);
  const { ok, headers } = await fetch(new URL("files/open.js", address), { method: "HEAD" });
  expect([ok, headers.get("Cross-Origin-Embedder-Policy")]).toEqual([true, "require-corp"]);
});

test("the server gives the page's files and no others", async () => {
  const statusOf = async (path) => (await fetch(new URL(path, addresses.served), { method: "HEAD" })).status;
  const paths = ["/", "/dist/ndwasm.min.js", "page", "/package.json", "..%2f..%2fpackage.json"];
  expect(await Promise.all(paths.map(statusOf))).toEqual([200, 200, 404, 404, 404]);
});
