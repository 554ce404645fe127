// Opens the playground, and does what a user does there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, inject } from "vitest";
import { launchChromium } from "../pages.js";

const PAGE = "examples/playground/index.html";
export const PAGE_IN_PACKAGE = `node_modules/ndwasm/${PAGE}`;
const OWN_FILE = /^(examples\/playground\/[\w/.-]*|dist\/ndwasm\.min\.js|build\/sample(-text)?\.js)$/;
const DESKTOP = { width: 1280, height: 800 };

export const addresses = {
  served: "",
  "from disk": pathToFileURL(PAGE).href,
  "from the package": pathToFileURL(join(inject("userFolder"), PAGE_IN_PACKAGE)).href,
};
let stopServer = null;
let tab = null;

/** Starts the server of the checkout or package at `root`, and returns its address. `atEnd` gets a way to stop it. */
export async function startServer(root, atEnd) {
  const env = { ...process.env, PORT: "0" };
  const server = spawn(process.execPath, [join(root, "examples/playground/serve.js")], { env });
  atEnd(() => void server.kill());
  return String(await once(server.stdout, "data")).match(/http\S+/)[0];
}

beforeAll(async () => {
  addresses.served = await startServer(".", (stop) => (stopServer = stop));
});
afterAll(() => stopServer());

async function newTab(browser) {
  const page = Object.assign(await browser.newPage({ viewport: DESKTOP }), { complaints: [], root: "" });
  page.setDefaultTimeout(60_000);
  page.on("pageerror", ({ message }) => page.complaints.push(message));
  page.on("console", (message) => page.complaints.push(message.text()));
  page.on("request", (request) => {
    const url = request.url();
    const isOwn = url.startsWith("blob:") || OWN_FILE.test(url.replace(page.root, ""));
    if (!isOwn) page.complaints.push(`a request for ${url}`);
  });
  return page;
}

/** Whatever the test does, the page must ask for nothing but its own files, and complain of nothing. */
async function watchedTab(context) {
  const browser = await launchChromium(context);
  tab ??= await newTab(browser);
  context.onTestFinished(() => expect(tab.complaints.splice(0)).toEqual([]));
  return tab;
}

/** Loads the page afresh. `how` is a key of `addresses`. */
export async function openPage(context, how = "from disk", viewport = DESKTOP) {
  const page = await watchedTab(context);
  page.root = new URL("../..", addresses[how]).href;
  if (page.viewportSize().width !== viewport.width) await page.setViewportSize(viewport);
  await page.goto(addresses[how]);
  return page;
}

/** The page as an earlier test left it, but at its first view. A load takes half a second, and many tests need none. */
export async function reusePage(context) {
  if (tab?.viewportSize().width !== DESKTOP.width) return openPage(context);
  const page = await watchedTab(context);
  await page.evaluate(() => {
    document.forms.namedItem("settings").reset();
    document.querySelector<HTMLElement>("nav button").click();
  });
  return page;
}

/** As JSON, for a function that runs in the page. */
export const encodeFiles = (files) =>
  Object.entries(files).map(([name, contents]) => [name, Buffer.from(contents).toString("base64")]);

/** Drops files, given as contents by name. */
export function drop(page, files) {
  return page.evaluate((list) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of list) dataTransfer.items.add(new File([Uint8Array.fromBase64(text)], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, encodeFiles(files));
}

/** Waits until an element that is on show has the text, which may be a pattern. */
export async function see(page, selector, text = "") {
  const isShown = ([wanted, pattern]) =>
    [...document.querySelectorAll(wanted)].some(
      (node) => node.checkVisibility() && (pattern.test?.(node.textContent) ?? node.textContent.includes(pattern)),
    );
  await page.waitForFunction(isShown, [selector, text], { polling: 20 }).catch(async (cause) => {
    const found = await page.locator(`${selector}, #message:visible`).allTextContents();
    throw new Error(`${selector} did not show ${text}, but ${JSON.stringify(found)}`, { cause });
  });
}

/** Waits for a message, which must be in the page's words and not in the library's. */
export async function seeMessage(page, text) {
  await see(page, "#message", text);
  const libraryWords =
    /\b(minCount|skipInvalid|externalData|keys|encoding|option|network error|load[A-Z]\w+|did not work)\b/;
  expect(await textOf(page, "#message")).not.toMatch(libraryWords);
}

export const textOf = (page, selector) =>
  page.evaluate((wanted) => document.querySelector(wanted).textContent, selector);
export const textsOf = (page, selector) =>
  page.evaluate((wanted) => Array.from(document.querySelectorAll(wanted), (node) => node.textContent), selector);
export const hasFocus = (page, selector) => page.evaluate((wanted) => document.activeElement.matches(wanted), selector);
export const usedBytes = (page) => page.evaluate(() => globalThis.nd.memory().usedBytes);
export const press = (page, name) => page.getByRole("button", { name }).click({ force: true });

/** The rows of a table, headings included. */
export const cellsOf = (page, label) =>
  page.evaluate((name) => {
    const { rows } = document.querySelector<HTMLTableElement>(`table[aria-label="${name}"]`);
    return Array.from(rows, ({ cells }) => Array.from(cells, (cell) => cell.textContent));
  }, label);

/** Where each word is on the map. */
export const dotsOn = (page) =>
  page.evaluate(() => {
    const place = ({ cx, cy }) => [cx.baseVal.value, cy.baseVal.value];
    const marks = [...document.querySelectorAll<SVGGElement>("#map g")];
    return Object.fromEntries(marks.map((mark) => [mark.dataset.word, place(mark.querySelector("circle"))]));
  });

/** Types into a field, and presses Enter. */
export async function enter(page, selector, text) {
  await page.locator(selector).fill(text);
  await page.keyboard.press("Enter");
}

export const lookUp = (page, word) => enter(page, "[name=word]", word);

/** Sets training's fields, by their names. */
export function changeSettings(page, settings) {
  return page.evaluate((values) => {
    for (const [name, value] of Object.entries(values)) document.forms.namedItem("settings")[name].value = value;
  }, settings);
}
