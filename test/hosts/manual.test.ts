// The samples in the README and the manual, each run on the installed package. A comment after `console.log(…);` is
// what that line must print; `findMisstatements` has the exact rule.
import { fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { format } from "node:util";
import { transformSync } from "esbuild";
import { afterAll, expect, test, vi } from "vitest";
import { effort } from "../support/effort.js";
import { inChromium } from "./pages.js";
import { folderFor, PROJECT, startServer } from "./reader.js";
import { findMisstatements, withLineMarks } from "./stated-output.js";
import { DENO, runCommand, USER_FOLDER } from "./support.js";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
/** Its two samples, a server and a client, run together. */
const SERVER_PAGE = "docs/server.md";

function samplesIn(pages, language) {
  const block = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms");
  return pages.flatMap((page) =>
    Array.from(readFileSync(page, "utf8").matchAll(block), ({ 1: code, index, input }) => ({
      place: `${page}:${input.slice(0, index).split("\n").length}`,
      code,
      language,
    })),
  );
}

/** What these do to their process would outlast `shutdown()`, or depends on how the process was started. */
const NEEDS_OWN_PROCESS = /ndwasm\/methods|configure\(|globalThis|process\.|Worker\b|\.listen\(/;

let runner = null;
afterAll(() => runner?.kill());

async function runInSharedProcess(folder) {
  if (!runner?.connected) {
    copyFileSync("test/hosts/sample-runner.js", join(PROJECT, "sample-runner.js"));
    runner = fork(join(PROJECT, "sample-runner.js"), { execArgv: [] });
  }
  const finished = new AbortController();
  runner.send(folder);
  const answered = once(runner, "message", finished).then(([answer]) => answer);
  const died = once(runner, "exit", finished).then(() => ({ stdout: "", stderr: "the process ended" }));
  return Promise.race([answered, died]).finally(() => finished.abort());
}

const runInOwnProcess = (folder) => runCommand(process.execPath, ["main.js"], folder);
const runInDeno = (folder) => runCommand(DENO, ["run", "--no-prompt", "main.js"], folder);

function setVariable(context, name, value) {
  vi.stubEnv(name, value);
  context.onTestFinished(() => void vi.unstubAllEnvs());
}

async function checkProgram(context, { code, language }, run) {
  if (code.includes("REDIS_URL")) {
    const { startRedis } = await import("../support/redis.js");
    setVariable(context, "REDIS_URL", (await startRedis(context)).url);
  }
  const marked = withLineMarks(code);
  const program = language === "ts" ? transformSync(marked, { loader: "ts", target: "node20" }).code : marked;
  const { stdout, stderr } = await run(await folderFor(context, code, { "main.js": program }));
  expect(stderr).toBe("");
  expect(findMisstatements(code, stdout)).toEqual([]);
}

const programPages = PAGES.filter((page) => page !== SERVER_PAGE);

test.for([...samplesIn(programPages, "js"), ...samplesIn(programPages, "ts")])(
  "$place runs in Node",
  (sample, context) => {
    const quickest = NEEDS_OWN_PROCESS.test(sample.code) ? runInOwnProcess : runInSharedProcess;
    return checkProgram(context, sample, effort(quickest, runInOwnProcess));
  },
);

test.for(samplesIn(["README.md"], "js"))("$place runs in Deno, with no permission", (sample, context) =>
  checkProgram(context, sample, runInDeno),
);

test("the samples in TypeScript have no type errors", async (context) => {
  const files = Object.fromEntries(
    samplesIn(PAGES, "ts").map(({ place, code }) => [`${place.replace(/\W/g, "-")}.ts`, code]),
  );
  const flags = "--noEmit --strict --skipLibCheck --target esnext --module nodenext --types node".split(" ");
  const folder = await folderFor(context, "", files);
  const { stdout } = await runCommand(resolve("node_modules/.bin/tsc"), [...flags, ...Object.keys(files)], folder);
  expect(stdout).toBe("");
});

test.for(samplesIn(PAGES, "html"))("$place runs from disk", async ({ code }, context) => {
  const folder = await folderFor(context, code, { "index.html": withLineMarks(code) });
  const logged = await inChromium(
    context,
    pathToFileURL(join(folder, "index.html")).href,
    (page) => page.evaluate("logged"),
    (page) => page.addInitScript("logged = []; console.log = (...values) => logged.push(values)"),
  );
  expect(logged).not.toEqual([]);
  expect(findMisstatements(code, logged.map((values) => format(...values)).join("\n"))).toEqual([]);
});

test("the server recipe answers its client in Node, refuses bad requests and keeps no memory", async (context) => {
  const [server, client, ...others] = samplesIn([SERVER_PAGE], "js");
  expect(others).toEqual([]);
  const cwd = await folderFor(context, server.code, { "main.js": server.code });
  const { origin, port } = await startServer(context, ["main.js"], { cwd, env: { ...process.env, PORT: "0" } });
  setVariable(context, "PORT", port);
  await checkProgram(context, client, runInOwnProcess);

  const post = async (path, bytes) =>
    (await fetch(origin + path, { method: "POST", body: new Uint8Array(bytes) })).status;
  const usedBytes = async () => (await (await fetch(`${origin}/memory`)).json()).usedBytes;
  const before = await usedBytes();
  expect(await Promise.all(Array.from({ length: 20 }, () => post("/digit", 784)))).toEqual(Array(20).fill(200));
  expect(await Promise.all([post("/digit", 783), post("/other", 784)])).toEqual([400, 404]);
  expect(await usedBytes()).toBe(before);
});

// A worker never ends by itself, so the commands of a queue are left to test/cluster/.
const commandsIn = (page) =>
  samplesIn([page], "sh").flatMap(({ code }) => code.match(/^npx ndwasm (?!.*--queue).*/gm) ?? []);

test.for(PAGES.filter((page) => commandsIn(page).length > 0))(
  "the commands in %s work, in turn",
  async (page, context) => {
    const commands = commandsIn(page).join("\n");
    // npx would only find this same link, and takes longer to start than most of these commands take to run.
    const command = effort(`"${join(USER_FOLDER, "node_modules/.bin/ndwasm")}"`, "npx --offline ndwasm");
    const script = `set -e\n${commands.replaceAll("npx ndwasm", command)}`;
    const { stdout } = await runCommand("sh", ["-c", script], await folderFor(context, commands));
    if (commands.includes("king woman --negative man")) expect(stdout).toMatch(/^queen\b/m);
    if (commands.includes("renewing a passport")) expect(stdout).toMatch(/\npassport\.md .*\n.*\n.*\n$/);
  },
);

test.for([
  ["[ 1, 2 ]", "[1, 2]", true],
  ["1, for a portrait", "1", true],
  ["about [ 100, 50 ]", "[ 102, 49 ]", true],
  ["the nearest words", "anything", true],
  ["1", "12", false],
  ["cat", "c", false],
  ["1, 2", "1", false],
  ["false true", "false false", false],
  ["about [ 100, 50 ]", "[ 100, 60 ]", false],
])("the comment %j on a line that prints %j is accepted: %s", ([comment, printed, isRight]) => {
  const code = `console.log(x); // ${comment}\nconsole.log(y);`;
  const output = [];
  // The second line prints what the first one states, which must not count.
  new Function("console", "x", "y", withLineMarks(code))(
    { log: (...values) => output.push(format(...values)) },
    printed,
    comment,
  );
  expect(findMisstatements(code, output.join("\n"))).toHaveLength(isRight ? 0 : 1);
});
