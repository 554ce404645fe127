// Training, look-ups and the map.
import { expect, test } from "vitest";
import { loadVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import {
  changeSettings,
  dotsOn,
  drop,
  enter,
  hasFocus,
  lookUp,
  openPage,
  press,
  reusePage,
  see,
  seeMessage,
  textOf,
  textsOf,
  usedBytes,
} from "./driver.js";
import { CORPUS, ENDLESS, npz, ROYALS } from "./samples.js";

async function startEndlessRun(page, name = "first.txt") {
  await changeSettings(page, ENDLESS);
  await drop(page, { [name]: CORPUS });
  await see(page, "#corpus", name);
}

const epochOn = async (page) => Number((await textOf(page, "#stage")).match(/^Epoch ([\d,]+)/)[1].replaceAll(",", ""));

/** Fails if the run that had reached `epoch` has ended, or has begun again. */
async function expectToGoOn(page, epoch) {
  const resumed = await epochOn(page);
  expect(resumed).toBeGreaterThanOrEqual(epoch);
  await expect.poll(() => epochOn(page)).toBeGreaterThan(resumed);
}

test("a run goes on through wrong files and Enter in a setting, and Stop twice starts nothing", async (context) => {
  const page = await openPage(context);
  await startEndlessRun(page);
  await page.getByText("Settings").click();
  await see(page, "#stage", /Epoch \d\d/);
  const epoch = await epochOn(page);
  for (const [name, contents] of Object.entries({
    "empty.txt": "",
    "few.txt": "each word once",
    "latin.txt": Buffer.from(CORPUS, "latin1"),
    "short.vec": "2 2\na 0.5 0.5\nb 0.5\n",
  })) {
    await drop(page, { [name]: contents });
    await seeMessage(page, name);
  }
  // With this setting a new run would be refused, so from here on any attempt at one shows as a message.
  await enter(page, "[name=dim]", "0");
  expect(await textOf(page, "#message")).toContain("short.vec");
  await expectToGoOn(page, epoch);
  await drop(page, { "second.txt": CORPUS });
  await seeMessage(page, "“Dimensions” must be a whole number from 1 to 4,096");
  expect([await textOf(page, "#corpus"), await page.locator("#loss polyline").count()]).toEqual([
    expect.stringContaining("first.txt"),
    1,
  ]);

  await page.getByLabel("Dismiss").click();
  await page.locator("#stop").dblclick();
  await see(page, "#stage", "Stopped");
  await page.mouse.down();
  await page.mouse.up();
  await page.keyboard.press("Enter");
  expect(await page.locator("#message").isVisible()).toBe(false);
  expect(await textsOf(page, "#stage, #words-title")).toEqual(["Stopped", "10 words from first.txt, part trained"]);

  await changeSettings(page, { dim: 8, epochs: 1 });
  await press(page, "Retrain");
  await see(page, "#words-title", /first.txt$/);
});

/** Runs in the page, which shows better vectors once a second. */
function skipASecond() {
  const now = performance.now.bind(performance);
  performance.now = () => now() + 1000;
}

test("during a run, the map keeps its zoom and the list its focus", async (context) => {
  const page = await openPage(context, "served");
  await startEndlessRun(page);
  await page.waitForFunction(() => globalThis.nd.info().workers === globalThis.nd.info().threads - 1);
  await page.evaluate(skipASecond);
  await see(page, "#words-title", "part trained");
  await lookUp(page, "fig");
  await press(page, "Zoom in");
  await page.evaluate(() => {
    const answer = document.querySelector<HTMLElement>("#answers [value=pear]");
    answer.focus();
    Object.assign(globalThis, { answer });
  });
  await page.evaluate(skipASecond);
  await page.waitForFunction(() => !globalThis.answer.isConnected);
  expect(await textOf(page, "#question")).toBe("Nearest to fig");
  expect([await page.locator("#map.zoomed").count(), await hasFocus(page, "[value=pear]")]).toEqual([1, true]);
  await press(page, "Stop");
  await see(page, "#stage", "Stopped");
});

test("the map is not mirrored when better trained vectors flip an axis of the PCA", async (context) => {
  const page = await reusePage(context);
  const showRows = ({ rows, isUpdate }) => {
    const { nd: library, playground } = globalThis;
    const table = library.embeddings.WordVectors.from(["a", "b", "c", "d"], library.array(rows));
    if (isUpdate) playground.lookups.update(table, "mirrored");
    else playground.lookups.show(table, { source: "first" });
  };
  const rows = [-2, -1, 0.5, 3].map((x, row) => [x, row % 2, 9]);
  await page.evaluate(showRows, { rows, isUpdate: false });
  const before = Object.entries(await dotsOn(page));
  await page.evaluate(showRows, { rows: rows.map(([x, y, z]) => [-y, -x, z]), isUpdate: true });
  const near = before.map(([word, place]) => [
    word,
    Array.from(place as number[], (value) => expect.closeTo(value, 0)),
  ]);
  expect(await dotsOn(page)).toEqual(Object.fromEntries(near));
});

test("a new text takes over from a run, and vectors from a file take its panel away", async (context) => {
  const page = await openPage(context);
  await drop(page, { "royals.txt": ROYALS });
  await see(page, "#words-title", "royals.txt");
  await startEndlessRun(page);
  await startEndlessRun(page, "second.txt");
  await drop(page, { "again.txt": ROYALS });
  await see(page, "#words-title", "again.txt");
  // The two runs have freed their tables, which are 5 kB each.
  await expect.poll(() => usedBytes(page)).toBeLessThan(2000);
  expect(await page.locator("#run").isVisible()).toBe(false);
  expect(await textsOf(page, "#corpus, #words-title")).toEqual([
    expect.stringMatching(/^Drop/),
    "5 words from again.txt",
  ]);
});

test("a word with no vector is told why, and the downloads are what is on show", async (context) => {
  const page = await reusePage(context);
  async function download(extension) {
    const [saved] = await Promise.all([page.waitForEvent("download"), press(page, `Download ${extension}`)]);
    expect(saved.suggestedFilename()).toBe(`vectors${extension}`);
    return loadVectors(await saved.path());
  }
  await drop(page, { "a.txt": `${CORPUS}quince apple\n` });
  await see(page, "#words-title", /a.txt$/);
  await lookUp(page, "quince");
  await seeMessage(page, /“quince”.*fewer than 5 times in a.txt.*“Least word count”.*“Retrain”/);
  await lookUp(page, "saw");
  for (const extension of [".bin", ".txt"]) {
    using vectors = await download(extension);
    expect(vectors.similar("saw").map(({ key }) => key)).toEqual(await textsOf(page, "#answers bdi"));
  }

  await drop(page, { "towns.npz": npz(() => ({ keys: ["new york", "queen", "king"], vectors: nd.eye(3) })) });
  await see(page, "#words-title", "towns.npz");
  await lookUp(page, "quene");
  await seeMessage(page, "not among the 3 words read from towns.npz");
  await press(page, "Try “queen”");
  await see(page, "#question", "Nearest to queen");
  await press(page, "Download .bin");
  await seeMessage(page, "Download .npz instead");
  using vectors = await download(".npz");
  expect(vectors.keys).toEqual(["new york", "queen", "king"]);
});

test("the map spreads words along their principal axis, a drag moves it, and a click picks a word", async (context) => {
  const page = await reusePage(context);
  await drop(page, { "arc.vec": "west 9 -1 0\nmiddle 9 0 0.1\nnear 9 0.5 0\neast 9 1 0\n" });
  await see(page, "#map", "east");
  const { west, middle, near, east } = await dotsOn(page);
  const along = ([x]) => (x - west[0]) / (east[0] - west[0]);
  expect([along(middle), along(near)]).toEqual([expect.closeTo(0.5, 1), expect.closeTo(0.75, 1)]);

  const label = page.locator("#map text", { hasText: "east" });
  const { x, y } = await label.boundingBox();
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 15, y + 15);
  await page.mouse.up();
  expect((await dotsOn(page)).east).toEqual([expect.closeTo(east[0] + 10, 0), expect.closeTo(east[1] + 10, 0)]);
  expect(await textOf(page, "#question")).toBe("Nearest to middle");
  await label.click();
  expect(await textsOf(page, "#answers bdi")).toEqual(["near", "middle", "west"]);
});
