// The samples in the README and the manual, each run as a reader would run it, on the installed package.
import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { languageIdentifier, sampleFile } from "../support/outside.js";
import { inChromium } from "./pages.js";
import { DENO, runCommand, SCRIPT, USER_FOLDER, userSubfolder } from "./support.js";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
const read = (path) => readFileSync(path, "utf8");

function samplesIn(pages, language) {
  return pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
      ({ 1: code, index, input }) => ({
        place: `${page}:${input.slice(0, index).split("\n").length}`,
        code,
      }),
    ),
  );
}

const squeeze = (text) => text.replace(/[\s'"]/g, "");

/** A comment after `console.log` is what it prints, unless it is prose: a word beside something else, outside brackets. */
function expectStatedOutput(code, output) {
  const comments = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, comment]) => comment);
  const stated = comments.filter((comment) => !/\b[a-z]{2,},? | [a-z]{2}/i.test(comment.replace(/[[{].*[\]}]/, "[]")));
  for (const value of stated) expect(squeeze(output)).toContain(squeeze(value));
}

async function runProgram(context, code, command, flags) {
  const folder = userSubfolder({ "main.js": code });
  if (code.includes('"lid.176.ftz"')) copyFileSync(languageIdentifier(context), join(folder, "lid.176.ftz"));
  if (code.includes('"mnist.onnx"'))
    copyFileSync(sampleFile(context, "onnx/mnist/model.onnx"), join(folder, "mnist.onnx"));
  const { stdout, stderr } = await runCommand(command, [...flags, "main.js"], folder);
  expect(stderr).toBe("");
  expectStatedOutput(code, stdout);
}

test.for(samplesIn(PAGES, "js"))("$place runs in Node", ({ code }, context) =>
  runProgram(context, code, process.execPath, []),
);

test.for(samplesIn(["README.md"], "js"))("$place runs in Deno, with no permission", ({ code }, context) =>
  runProgram(context, code, DENO, ["run", "--no-prompt"]),
);

test.for(samplesIn(PAGES, "html"))("$place runs from disk", async ({ code }, context) => {
  const folder = userSubfolder({ "index.html": code, "ndwasm.min.js": read(join(USER_FOLDER, SCRIPT)) });
  const record = "logged = []; console.log = (...values) => logged.push(values)";
  const url = pathToFileURL(join(folder, "index.html")).href;
  const logged = await inChromium(
    context,
    url,
    (page) => page.evaluate("logged"),
    (page) => page.addInitScript(record),
  );
  expect(logged).not.toEqual([]);
  expectStatedOutput(code, JSON.stringify(logged));
});

test("the README's npx commands work on a corpus", async () => {
  const commands = samplesIn(["README.md"], "sh").flatMap(({ code }) => code.match(/^npx .*/gm) ?? []);
  const corpus = "The king is a man.\nThe queen is a woman.\n".repeat(200);
  const script = ["set -e", "export npm_config_offline=true", ...commands].join("\n");
  const { stdout } = await runCommand("sh", ["-c", script], userSubfolder({ "corpus.txt": corpus }));
  expect(stdout).toMatch(/\bqueen\b/);
});

test.for(PAGES)("%s names only npm scripts, files and headings that exist", (page) => {
  const { scripts } = JSON.parse(read("package.json"));
  const text = read(page);
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, "")
      .replaceAll(" ", "-");
  const isBroken = (link) => {
    const [name, anchor] = link.split("#");
    const path = name ? join(dirname(page), name) : page;
    return (
      !existsSync(path) ||
      (anchor &&
        !read(path)
          .match(/^#+ .*/gm)
          .map(anchorOf)
          .includes(anchor))
    );
  };
  expect([
    ...(text.match(/(?<=npm run )[\w-]+/g)?.filter((name) => !(name in scripts)) ?? []),
    ...(text.match(/(?<=\]\()(?!https?:)[^)\s]+(?=\))/g)?.filter(isBroken) ?? []),
  ]).toEqual([]);
});
