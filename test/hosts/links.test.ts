// The pages that ship lead only to files, headings and scripts that ship too.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { USER_FOLDER } from "./support.js";

const PACKAGE = join(USER_FOLDER, "node_modules/ndwasm");
const PAGES = readdirSync(PACKAGE, { recursive: true }).filter((name) => name.endsWith(".md"));

const withoutCodeBlocks = (path) => readFileSync(path, "utf8").replace(/^ *```.*?^ *```/gms, "");
const captured = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);

/** The anchors that GitHub gives to a page's headings, and those that the page declares. */
function anchorsIn(text) {
  const anchors = new Set();
  for (const heading of captured(text, /^#+ (.*)/gm)) {
    const title = heading.replace(/<a id=.*?<\/a>|\]\(.*?\)/g, "").toLowerCase();
    const slug = title.replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return new Set([...anchors, ...captured(text, /<a id="(.*?)"/g)]);
}

function relativeLinksIn(text) {
  const prose = text.replace(/(`+).*?\1/g, "");
  const forms = [/\]\(([^)\s]+)/g, /^\[[^\]]+\]: (\S+)/gm, /\b(?:href|src|srcset)="(.*?)"/g];
  return forms.flatMap((form) => captured(prose, form)).filter((link) => !/^[a-z]+:/.test(link));
}

const ANCHORS = new Map(PAGES.map((page) => [page, anchorsIn(withoutCodeBlocks(join(PACKAGE, page)))]));

function isBroken(page, link) {
  const [name, anchor] = link.split("#");
  const target = name ? relative(PACKAGE, join(PACKAGE, dirname(page), name)) : page;
  if (target.startsWith("..") || !existsSync(join(PACKAGE, target))) return true;
  return anchor !== undefined && !ANCHORS.get(target)?.has(anchor);
}

test("every relative link and anchor works in the installed package", () => {
  const expected = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "dist/reference.md", "docs/files.md"];
  expect(PAGES).toEqual(expect.arrayContaining(expected));
  const links = PAGES.flatMap((page) =>
    relativeLinksIn(withoutCodeBlocks(join(PACKAGE, page))).map((link) => [page, link]),
  );
  expect(links).toContainEqual(["docs/onnx.md", "graphs.md"]);
  expect(links.filter(([page, link]) => isBroken(page, link)).map((pair) => pair.join(" → "))).toEqual([]);
});

test("a missing file, a missing heading and a path out of the package all count as broken", () => {
  const links = ["files.md#sources", "none.md", "files.md#none", "#none", "../src/index.ts", "../../commander"];
  expect(links.filter((link) => !isBroken("docs/onnx.md", link))).toEqual(["files.md#sources"]);
});

test("every npm script that a page names exists", () => {
  const { scripts } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  const named = PAGES.flatMap((page) => captured(readFileSync(join(PACKAGE, page), "utf8"), /npm run ([\w-]+)/g));
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});
