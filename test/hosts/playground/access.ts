// The page by keyboard and on a phone, and with text that looks like markup.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { model } from "../../onnx/models.js";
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
  textOf,
} from "./driver.js";
import { ARRAY_FILE, CORPUS, ENDLESS, MARKUP, MODEL_FILES, npz, RAIN, ROYALS } from "./samples.js";

test("markup in words, members, cells and names stays text", async (context) => {
  const page = await reusePage(context);
  await drop(page, { [`${MARKUP}.vec`]: `${ROYALS}${MARKUP} 0.5 1 0\n` });
  await see(page, "#words-title", MARKUP);
  await page.locator("#answers").getByText(MARKUP).click();
  await see(page, "#question", MARKUP);
  await see(page, "#map text", "<img/src");
  await lookUp(page, `${MARKUP}!`);
  await see(page, "#message", MARKUP);
  await drop(page, { "a.npz": ARRAY_FILE });
  await press(page, "labels");
  await see(page, "#values", MARKUP);
  await drop(page, { "a.csv": `${MARKUP},n\n${MARKUP},1\n` });
  await see(page, "#rows", `${MARKUP}n1${MARKUP}`);
  await drop(page, { "a.onnx": model({ inputs: { [MARKUP]: ["float32", [1]] }, nodes: [`y = Abs ${MARKUP}`] }) });
  await see(page, "legend", MARKUP);
  expect(await page.locator("img").count()).toBe(0);
});

test("everything can be done by keyboard", async (context) => {
  const page = await openPage(context);
  const { keyboard } = page;
  async function tabTo(selector, key = "Tab") {
    for (let presses = 0; presses < 40 && !(await hasFocus(page, selector)); presses++) await keyboard.press(key);
    expect(await hasFocus(page, selector), selector).toBe(true);
  }
  async function choose(name, text) {
    const chooser = page.waitForEvent("filechooser");
    await tabTo("#choose", "Shift+Tab");
    await keyboard.press("Enter");
    await (await chooser).setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  }

  await changeSettings(page, ENDLESS);
  await choose("menu.txt", "tea 3.50\ncoffee 4.25\n".repeat(9));
  await see(page, "#message", "What is it?");
  await keyboard.press("Enter");
  await see(page, "#stage", "Epoch");
  await tabTo("#stop");
  await keyboard.press("Space");
  await see(page, "#stage", "Stopped");

  await choose("royals.txt", ROYALS);
  await see(page, "#words-title", "royals.txt");
  for (const [field, word] of Object.entries({ a: "man", b: "king", c: "woman" })) {
    await tabTo(`[name=${field}]`);
    await keyboard.insertText(word);
  }
  await keyboard.press("Enter");
  await tabTo("#answers button");
  await keyboard.press("Enter");
  expect([await textOf(page, "#question"), await hasFocus(page, "#answers button")]).toEqual([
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

/** Runs in the page. Lists what a user could not read, or a screen reader could not name. */
function findFaults() {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  const overlap = (...nodes) => {
    const [a, b] = nodes.map((node) => node.getBoundingClientRect());
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  };
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : [];
  for (const control of shown("input, select, button")) {
    if (!(control.labels.length || control.ariaLabel || control.textContent))
      faults.push(`unnamed: ${control.outerHTML}`);
    const covers = shown("#map text, #message").filter((node) => !node.contains(control) && overlap(node, control));
    faults.push(...covers.map((node) => `overlaps a control: ${node.textContent}`));
  }
  for (const node of shown("#outputs *, #profile .scroller, #answers bdi, dd")) {
    if (node.scrollWidth > node.clientWidth + 1 && node.textContent.length < 300)
      faults.push(`clipped: ${node.textContent}`);
  }
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.textContent.matchAll(/\b(\p{L}{2,20}|\d[\d.]+(e-\d+)?)\b/gu)) {
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (range.getClientRects().length > 1) faults.push(`broken: ${word}`);
    }
  }
  return faults;
}

test("on a phone nothing is clipped, broken or covered, and every control has a name", async (context) => {
  const page = await openPage(context, "from disk", { width: 320, height: 640 });
  const long = "w".repeat(300);
  const words = Array.from(
    { length: 150 },
    (_, at) => `responsibilities${at} ${Math.sin(at)} ${Math.cos(3 * at)} 0.5\n`,
  );
  const steps = [
    [() => drop(page, { [`${long}.txt`]: `${CORPUS}${`apple ${long}\n`.repeat(9)}` }), "#stage", "Trained"],
    [() => drop(page, { "words.txt": words.join("") }), "#words-title", "150 words"],
    [() => lookUp(page, "unknown"), "#message", "unknown"],
    [() => drop(page, { [`${long}.npz`]: npz(() => ({ [long]: nd.divide(nd.eye(9), -3e100) })) }), "#values", "3.333"],
    [() => drop(page, { [`${long}.csv`]: RAIN.replace("Bonn", long).replace("days", long) }), "#rows", "1020.25"],
    [() => drop(page, MODEL_FILES), "#profile", "MatMul"],
    [() => enter(page, "#inputs input >> nth=0", "9, 2"), "#outputs", "[9, 2]"],
    [() => enter(page, "#inputs input >> nth=0", "two"), "#message", "Shape"],
    [() => drop(page, { [`${long}.npy`]: "damaged" }), "#message", long],
    [() => press(page, "Simulation"), "#agreement", "agree"],
    [() => press(page, "Words"), "#map", "responsibilities"],
  ] as const;
  for (const [act, selector, text] of steps) {
    await act();
    await see(page, selector, text);
    expect(await page.evaluate(findFaults), `${selector}: ${text}`).toEqual([]);
  }
});

/** Runs in the page. Scrolls a table from end to end, and notes which cells of its first row are cut, and which whole. */
async function scrollThrough(selector) {
  const scroller = document.querySelector(`${selector} .scroller`);
  const [heading, ...cells] = scroller.querySelector("tbody tr").children;
  const [cut, whole] = [new Set(), new Set()];
  const range = document.createRange();
  for (let left = 0; left < scroller.scrollWidth; left += 70) {
    scroller.scrollTo({ left });
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const start = heading.getBoundingClientRect().right;
    const end = scroller.getBoundingClientRect().left + scroller.clientLeft + scroller.clientWidth;
    for (const cell of cells) {
      range.selectNodeContents(cell);
      const text = range.getBoundingClientRect();
      if (getComputedStyle(cell).color === "rgba(0, 0, 0, 0)" || text.right <= start || text.left >= end) continue;
      (text.left >= start && text.right <= end ? whole : cut).add(cell.textContent);
    }
  }
  return { cut: [...cut], unread: cells.map((cell) => cell.textContent).filter((text) => !whole.has(text)) };
}

test("on a phone a wide table shows no part of a number, and each number can be scrolled to", async (context) => {
  const page = await openPage(context, "from disk", { width: 320, height: 640 });
  const numbers = [1 / 3, 25, -1e-100 / 3, 1020.25, 123456789];
  for (const [name, contents, selector] of [
    ["real.npz", npz(() => ({ row: nd.array([numbers]) })), "#values"],
    ["complex.npz", npz(() => ({ row: nd.complex([[1 / 3, 2 / 3]], -1 / 7) })), "#values"],
    ["wide.csv", `a,b,c,d,e,f\n${numbers},a few words of text\n`, "#rows"],
  ]) {
    await drop(page, { [name]: contents });
    await see(page, "h2", name);
    expect(await page.evaluate(scrollThrough, selector), name).toEqual({ cut: [], unread: [] });
  }
});
