// dist/ndwasm.min.js, wherever a page may put it.
import { isAscii } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ISOLATION, inChromium, inFirefox, serve, writePage } from "./pages.js";
import { runOnHost, SCRIPT, toolsFor, USER_FOLDER, userSubfolder } from "./support.js";

const script = readFileSync(join(USER_FOLDER, SCRIPT));

/** Uses threads if there are any, the trainer, and a compressed file. */
async function smoke(nd, _, { startThreads }) {
  await startThreads(2);
  const sentences = Array.from({ length: 3000 }, (_, line) => `a${line % 7} b${line % 7} c${line % 5}`);
  const { vectors } = await nd.embeddings.train(sentences, { dim: 4, sample: 0, deterministic: true });
  const file = new Blob([nd.encodeAll({ vectors: vectors.matrix }, { compress: true })]);
  const ones = nd.ones([300, 300], { dtype: "float32" });
  return {
    vectors: (await nd.load(file)).toArray(),
    product: nd.max(nd.matmul(ones, ones)).item(),
    workers: nd.info().workers,
  };
}

let fromNode = null;

async function expectSmoke(context, result, workers) {
  fromNode ??= await runOnHost(context, "node", smoke);
  expect(result).toEqual({ vectors: fromNode.vectors, product: 300, workers });
}

test("the script reads the same in any charset", () => {
  expect(isAscii(script)).toBe(true);
});

test("alone in a folder on disk, it defines only nd, starts nothing until it is used, and asks for no file", async (context) => {
  const folder = userSubfolder({ "ndwasm.min.js": script });
  const name = writePage(
    folder,
    `<script>
      const before = [globalThis, Symbol, Object.prototype].map(Reflect.ownKeys);
      let memories = 0;
      WebAssembly.Memory = class extends WebAssembly.Memory { counted = memories++; };
    </script><script src="ndwasm.min.js"></script><script>
      const idle = memories;
      const sum = nd.sum(nd.arange(5)).toString();
      const added = [globalThis, Symbol, Object.prototype]
        .flatMap((owner, index) => Reflect.ownKeys(owner).filter((key) => !before[index].includes(key)));
    </script>`,
  );
  const requests = [];
  const result = await inChromium(
    context,
    pathToFileURL(join(folder, name)).href,
    (page) =>
      page.evaluate(
        "({ idle, memories, sum, added, parts: [nd.embeddings.train, nd.onnx.loadOnnx].map((f) => typeof f) })",
      ),
    (page) => page.on("request", (request) => requests.push(request.url().split("/").at(-1))),
  );
  const parts = ["function", "function"];
  expect(result).toEqual({ idle: 0, memories: 1, sum: expect.stringContaining("10"), added: ["nd"], parts });
  expect(requests).toEqual([name, "ndwasm.min.js"]);
});

test("the core script has the main entry point alone", async (context) => {
  const html = `<script src="${SCRIPT.replace(".min", ".core.min")}"></script>`;
  const program = async (nd) => ({ names: Object.keys(nd).sort(), dot: nd.matmul(nd.arange(3), nd.arange(3)).item() });
  const [core, whole] = await Promise.all(
    [{ html }, {}].map((page) => runOnHost(context, "file page", program, null, page)),
  );
  expect(core).toEqual({
    names: whole.names.filter((name) => !["embeddings", "nn", "onnx", "ort", "search"].includes(name)),
    dot: 5,
  });
});

test("from another origin, it works on a plain page and has threads on an isolated one", async (context) => {
  const { origin } = await serve(context, USER_FOLDER, { "Access-Control-Allow-Origin": "*" });
  const tag = (attributes) => ({ html: `<script src="${origin}/${SCRIPT}" ${attributes}></script>` });
  const plain = { ...tag(""), headers: { "Cross-Origin-Embedder-Policy": "unsafe-none" } };
  await expectSmoke(context, await runOnHost(context, "isolated page", smoke, null, plain), 0);
  await expectSmoke(context, await runOnHost(context, "isolated page", smoke, null, tag("crossorigin")), 1);
});

test.for([
  ["an isolated page", ISOLATION, 1],
  ["a plain page", {}, 0],
])("it works inside a worker of %s", async ([, headers, workers], context) => {
  const worker = `importScripts("ndwasm.min.js");
    (${smoke})(nd, null, (${toolsFor})(nd)).then(postMessage, (error) => postMessage(String(error)));`;
  const folder = userSubfolder({ "ndwasm.min.js": script, "worker.js": worker });
  const { origin } = await serve(context, folder, headers);
  const start = () => new Promise((resolve) => (new Worker("worker.js").onmessage = ({ data }) => resolve(data)));
  const result = await inChromium(context, `${origin}/${writePage(folder, "")}`, (page) => page.evaluate(start));
  await expectSmoke(context, result, workers);
});

/** The policy is read from the manual, so that what it states is what is tested. */
const [, LEAST_POLICY] = readFileSync("docs/threads.md", "utf8").match(/^ {4}Content-Security-Policy: (.*)$/m);

/** The program is a script of the page's own, since what a test driver evaluates is exempt from the policy. */
async function runUnder(context, policy, program) {
  const main = `globalThis.result = (${program})(nd, null, (${toolsFor})(nd)).catch(({ code, message }) => ({ code, message }));`;
  const folder = userSubfolder({ "ndwasm.min.js": script, "main.js": main });
  const { origin } = await serve(context, folder, { ...ISOLATION, "Content-Security-Policy": policy });
  const name = writePage(folder, '<script src="ndwasm.min.js"></script><script src="main.js"></script>');
  return inChromium(context, `${origin}/${name}`, (page) => page.evaluate("result"));
}

test("the least policy that the manual states allows everything, threads included", async (context) => {
  expect(LEAST_POLICY).toMatch(/^default-src 'none'/);
  await expectSmoke(context, await runUnder(context, LEAST_POLICY, smoke), 1);
});

test.for([
  ["lacks worker-src", LEAST_POLICY.replace("worker-src blob:", "")],
  ["requires Trusted Types", `${LEAST_POLICY}; require-trusted-types-for 'script'`],
])("under a policy that %s, it runs on one thread and info says why", async ([, policy], context) => {
  const program = async (nd, _, { startThreads }) => {
    await startThreads(2);
    return { sum: nd.sum(nd.ones([1 << 20])).item(), ...nd.info() };
  };
  const threadsReason = expect.stringMatching(/worker could not run: .*(Content-Security-Policy|Trusted)/);
  expect(await runUnder(context, policy, program)).toMatchObject({ sum: 1 << 20, threads: 1, threadsReason });
});

test("under a policy that forbids WebAssembly, the error names the policy", async (context) => {
  const result = await runUnder(context, LEAST_POLICY.replace("'wasm-unsafe-eval'", ""), async (nd) => nd.zeros([1]));
  expect(result).toEqual({ code: "unsupported", message: expect.stringMatching(/Content Security Policy/i) });
});

test.for(["file page", "isolated page"])(
  "the %s keeps handling events while it trains",
  { tags: "slow" },
  async (host, context) => {
    const program = async (nd, _, { startThreads }) => {
      // On many cores it would be over in a few slices.
      await startThreads(2);
      // One line, so that no pause can come from the ends of sentences.
      const words = Array.from({ length: 5000 }, (_, index) => `w${index} `).join("");
      let progress = null;
      const seen = [];
      const timer = setInterval(() => seen.push(progress));
      const options = { epochs: 1, window: 1, negatives: 2, onProgress: (now) => (progress = now) };
      await nd.embeddings.train(new Blob([words.repeat(400)]), options);
      clearInterval(timer);
      const fractions = [0, ...seen.map((then) => then?.fraction ?? 0), 1];
      return {
        duringCounting: seen.some((then) => then?.phase === "counting"),
        longestShare: Math.max(...fractions.slice(1).map((fraction, index) => fraction - fractions[index])),
      };
    };
    const { duringCounting, longestShare } = await runOnHost(context, host, program);
    expect(duringCounting).toBe(true);
    expect(longestShare).toBeLessThan(0.2);
  },
);

// Firefox is slow to start, so the first page hands its result to the second, which posts both.
test("Firefox gives Node's results on a plain page and on an isolated one", { tags: "slow" }, async (context) => {
  const folder = userSubfolder({ "ndwasm.min.js": script });
  const [plain, isolated] = await Promise.all([{}, ISOLATION].map((headers) => serve(context, folder, headers)));
  const pageThat = (report) =>
    writePage(
      folder,
      `<meta charset="utf-8"><script src="ndwasm.min.js"></script><script>
        (${smoke})(nd, null, (${toolsFor})(nd)).catch(String).then(JSON.stringify).then(${report});
      </script>`,
    );
  const second = pageThat(
    `(json) => fetch("/", { method: "POST", body: "[" + decodeURIComponent(location.hash.slice(1)) + "," + json + "]" })`,
  );
  const first = pageThat(`(json) => location.assign("${isolated.origin}/${second}#" + encodeURIComponent(json))`);
  const results = JSON.parse(await inFirefox(context, `${plain.origin}/${first}`, isolated.posted));
  await expectSmoke(context, results[0], 0);
  await expectSmoke(context, results[1], 1);
});
