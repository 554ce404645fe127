// Each example, run where it lies in the installed package: as it comes, and on an input whose right answer is known.
// @module-tag slow
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { effort } from "../support/effort.js";
import { sampleFile } from "../support/outside.js";
import { inChromium } from "./pages.js";
import { miniLm, NOTES, nd, PACKAGE, PROJECT, startServer } from "./reader.js";
import { DENO, runCommand, userSubfolder } from "./support.js";

const folder = join(PACKAGE, "examples");

async function run(name, words = [], cwd = PROJECT) {
  const { stdout, stderr } = await runCommand(process.execPath, [join(folder, name), ...words], cwd);
  expect(stderr).toBe("");
  return stdout;
}

const lines = (count, lineAt) => Array.from({ length: count }, (_, index) => lineAt(index)).join("\r\n");

function expectWithin(actual, expected, tolerance) {
  expect(actual).toHaveLength(expected.length);
  for (const [at, value] of expected.entries()) expect(Math.abs(actual[at] - value)).toBeLessThanOrEqual(tolerance);
}

/** Draws a stroke through points on the page's pad, and gives what the page makes of it. */
async function draw(page, points) {
  await page.click("#clear");
  const { x, y } = await page.locator("#pad").boundingBox();
  for (const [index, [across, down]] of points.entries()) {
    await page.mouse.move(x + across, y + down, { steps: 3 });
    if (index === 0) await page.mouse.down();
  }
  await page.mouse.up();
  return page.textContent("#answer");
}

const SEVEN = [
  [70, 60],
  [200, 60],
  [120, 230],
];
const ZERO = Array.from({ length: 13 }, (_, at) => [140 + 55 * Math.sin(at / 1.9), 140 - 85 * Math.cos(at / 1.9)]);

/** One second of a tone in the right channel, in 24 bits, after a chunk of odd length. */
function stereoWav(frequency, rate) {
  const chunk = (name, body) => {
    const size = new Uint8Array(Uint32Array.of(body.length).buffer);
    return Buffer.concat([Buffer.from(name), size, body, Buffer.alloc(body.length % 2)]);
  };
  const format = Buffer.from(Uint32Array.of(1 | (2 << 16), rate, 6 * rate, 6 | (24 << 16)).buffer);
  const data = Buffer.alloc(6 * rate);
  for (let at = 0; at < rate; at++)
    data.writeIntLE(Math.round(4e6 * Math.sin((2 * Math.PI * frequency * at) / rate)), 6 * at + 3, 3);
  const chunks = [chunk("fmt ", format), chunk("note", Buffer.from("odd")), chunk("data", data)];
  return chunk("RIFF", Buffer.concat([Buffer.from("WAVE"), ...chunks]));
}

const COUNTRIES = `austria belgium brazil britain chile china colombia denmark england germany greece italy japan mexico
  netherlands nicaragua peru portugal prussia russia spain sweden switzerland turkey venezuela`.split(/\s+/);

const CHECKS = {
  async "k-means.js"() {
    expect(await run("k-means.js")).toContain("Cluster sizes: 4000, 4000, 4000, 4000, 4000");
    const offsets = nd.array([0, 0, 50, 0, 0, 2, 50, 2, 50, 4], { dtype: "int32", shape: [5, 2] });
    const points = nd.encode(nd.add(offsets, 1e9));
    const cwd = userSubfolder({ "points.npy": points });
    expect(await run("k-means.js", ["points.npy", "2", "result.npz"], cwd)).toMatch(/sizes: 2, 3\n.*100\.0%/);
    using result = nd.decodeAll(readFileSync(join(cwd, "result.npz")));
    expect(result.get("labels").toArray()).toEqual([0n, 1n, 0n, 1n, 1n]);
    expect([...result.get("centres").data].map((value) => value - 1e9)).toEqual([0, 1, 50, 2]);
  },

  async "fit-curve.js"() {
    const numbersIn = (output) => output.match(/-?\d+\.\d+/g).map(Number);
    expectWithin(numbersIn(await run("fit-curve.js")), [2.5, 0.3, 4, 0.8, 0.05], 0.03);
    const rowAt = (t) => [t, 40 * Math.exp(-1.5 * t) * Math.cos(25 * t - 2)];
    const points = nd.scope(() => nd.encode(nd.array(Array.from({ length: 90 }, (_, at) => rowAt(at / 30)))));
    const output = await run("fit-curve.js", ["points.npy"], userSubfolder({ "points.npy": points }));
    expect(numbersIn(output)).toEqual([40, 1.5, 25, -2, 0]);
  },

  async "merge-shards.js"() {
    const output = await run("merge-shards.js", effort(["--rounds", "1"], []));
    const [, right, all] = output.match(/(\d+) of (\d+) unseen texts right\n$/);
    expect(right / all).toBeGreaterThan(effort(0.7, 0.75));
    // Each shard has a label that the other lacks, so only the merged weights can get every text right.
    const shard = (label, text) => lines(99, (index) => (index % 3 ? `${label}\t${text}` : "other\tgood morning"));
    const cwd = userSubfolder({ "a.tsv": shard("spam", "win money"), "b.tsv": shard("work", "meeting today") });
    expect(await run("merge-shards.js", ["a.tsv", "b.tsv"], cwd)).toContain("round 3: 20 of 20");
  },

  async "read-digits.html"(context) {
    await inChromium(context, pathToFileURL(join(folder, "read-digits.html")).href, async (page) => {
      const readBoth = async () => [await draw(page, SEVEN), await draw(page, ZERO)].map((answer) => answer[0]);
      expect(await readBoth()).toEqual(["7", "0"]);
      await page.setInputFiles("#model", { name: "bad.onnx", mimeType: "text/plain", buffer: Buffer.from("text") });
      await page.getByText(/bad\.onnx/).waitFor();
      await page.setInputFiles("#model", sampleFile(context, "onnx/mnist/model.onnx"));
      await page.getByText("Loaded model.onnx").waitFor();
      expect(await readBoth()).toEqual(["7", "0"]);
    });
  },

  async "recommend-items.js"(context) {
    const baskets = ["Green tea, scones, jam", "coffee,scones,jam", "nails, hammer,"];
    const cwd = userSubfolder({ "baskets.csv": `\ufeff${lines(600, (index) => baskets[index % 3])}\r\n` });
    const output = await run("recommend-items.js", ["baskets.csv", "Green tea"], cwd);
    expect(output).toMatch(/^With Green tea: (scones, jam|jam, scones),.*\n {2}in place of it: coffee,/);
    const expectModelToWin = async (...rest) => {
      const [byModel, bySales] = (await run("recommend-items.js", ...rest)).match(/[\d.]+(?=%)/g).map(Number);
      expect(byModel).toBeGreaterThan(bySales);
    };
    await expectModelToWin();
    // test/embeddings/predict.test.ts makes this comparison on the real baskets in every run.
    if (effort(false, true)) await expectModelToWin([sampleFile(context, "baskets/groceries.csv")]);
  },

  async "semantic-search.js"(context) {
    const { origin } = await startServer(context, [join(folder, "semantic-search.js"), miniLm(context), "0"]);
    const ask = async (path, method, body) => {
      const response = await fetch(origin + path, { method, body });
      return response.ok ? response.json() : response.status;
    };
    const best = async (query) => (await ask(`/search?k=1&q=${encodeURIComponent(query)}`))[0]?.id;
    const added = Object.entries(NOTES).map(([id, text]) => ask(`/documents/${id}`, "PUT", text));
    await Promise.all([
      ...added,
      best("visiting another country"),
      ask("/documents/long", "PUT", "nails ".repeat(9000)),
    ]);
    expect([await best("visiting another country"), await best("a broth of vegetables")]).toEqual([
      "passport.md",
      "soup.md",
    ]);
    await ask("/documents/soup.md", "DELETE");
    expect(await best("a broth of vegetables")).toBe("stew.txt");
    expect(await ask("/stats")).toMatchObject({ documents: 3, cache: { hits: 2, misses: 2, size: 2 } });
    const refused = [
      ask("/search"),
      ask("/documents/%", "DELETE"),
      ask("/documents/huge", "PUT", "x".repeat(70_000)),
      ask("/"),
    ];
    expect(await Promise.all(refused)).toEqual([400, 400, 413, 404]);
  },

  async "search-notes.js"() {
    expect(await run("search-notes.js")).toMatch(/":\n\S+ {2}linear-algebra\.md\n/);
    const notes = userSubfolder({ ...NOTES, "photo.png": Uint8Array.of(0x89, 0xff) });
    expect(await run("search-notes.js", ["photos for travel", notes])).toMatch(/^Of 3 .*\n\S+ {2}passport\.md\n/);
  },

  async "shared-stash.js"() {
    expect(await run("shared-stash.js")).toMatch(/^121 texts .*\n(0\.\d{3} {2}\d{4} .* and \d{4} .*\n){5}$/);
    const output = await run("shared-stash.js", Object.keys(NOTES), userSubfolder(NOTES));
    expect(output).toMatch(/^3 texts .*\n\S+ {2}soup\.md and stew\.txt\n/);
  },

  async "spectrogram.js"() {
    expect(await run("spectrogram.js")).toMatch(/3\.00 s at 8000 Hz; the strongest frequency is 438 Hz\n$/);
    const cwd = userSubfolder({ "tone.wav": stereoWav(1000, 16000) });
    const output = await run("spectrogram.js", ["tone.wav", "tone.pgm"], cwd);
    expect(output).toMatch(/1\.00 s at 16000 Hz; the strongest frequency is 1000 Hz\n$/);
    const picture = readFileSync(join(cwd, "tone.pgm"));
    expect(picture.toString("latin1", 0, 14)).toBe("P5 59 513 255\n");
    const firstColumn = picture.subarray(14).filter((_, at) => at % 59 === 0);
    expect(firstColumn.indexOf(Math.max(...firstColumn))).toBe(512 - 64);
  },

  async "state-of-the-union.js"() {
    const output = await run("state-of-the-union.js", effort(["--epochs", "1"], []));
    const neighbours = output.match(/(?<=^france +)\w.*/m)[0].split(", ");
    expect(neighbours.filter((word) => COUNTRIES.includes(word)).length, output).toBeGreaterThanOrEqual(2);
  },

  async "table-clusters.js"() {
    expectWithin((await run("table-clusters.js")).match(/(?<=has )\d+(?= rows)/g).map(Number), [100, 100, 100], 5);
    // Only width and height are measurements, and the rows alternate between a small kind and a large.
    const rowAt = (index) => {
      const size = `${index % 2 ? 50 : 10},${index % 7}`;
      return [index + 1, `part ${index}`, 2024, index === 4 ? "NA" : size, size].join(";");
    };
    const cwd = userSubfolder({ "parts.csv": `\ufeffid;name;year;width;height\r\n${lines(41, rowAt)}\r\n` });
    const output = await run("table-clusters.js", ["parts.csv", "2", "result.csv"], cwd);
    expect(output).toMatch(/^41 rows of 2 measurements, with 1 missing\.\nComponent 1 holds 99\.\d%.*\nCluster 0/);
    using result = await nd.loadCsv(join(cwd, "result.csv"));
    const labels = result.numbers("cluster").toArray();
    expect(labels).toEqual(labels.map((_, index) => (labels[0] + index) % 2));
  },

  async "train-digits.js"() {
    const output = await run("train-digits.js", effort(["1"], []));
    const [, percent] = output.match(/([\d.]+)% right of 2000 unseen digits\n$/);
    expect(Number(percent)).toBeGreaterThanOrEqual(effort(94, 96));
  },
};

// The playground has tests of its own.
const names = readdirSync(folder).filter((name) => !["playground", "README.md"].includes(name));
const programs = names.filter((name) => name.endsWith(".js"));

test.for(names)("examples/%s does its job", (name, context) => CHECKS[name](context));

test.for(names)("examples/%s is in the list of examples, and says which packages it needs", (name) => {
  const row = readFileSync(join(folder, "README.md"), "utf8").match(new RegExp(`^\\| \\[${name}\\].*`, "m"))?.[0];
  expect(row).toBeDefined();
  const code = readFileSync(join(folder, name), "utf8");
  for (const [, imported] of code.matchAll(/(?:from |import\()"(?!node:|ndwasm)(.*?)"/g)) {
    for (const text of [row, code]) expect(text).toContain(`npm install ${imported}`);
  }
});

// Deno treats what lies in node_modules as a dependency, so it gets copies, as a user would make.
const copies = join(PROJECT, "examples");
cpSync(folder, copies, { recursive: true });

test("deno check passes on the examples", async () => {
  // Without `checkJs` it would not look inside them.
  const compilerOptions = { checkJs: true, noImplicitAny: false };
  writeFileSync(join(PROJECT, "deno.json"), JSON.stringify({ compilerOptions }));
  const paths = programs.map((name) => join(copies, name));
  const { stderr } = await runCommand(DENO, ["check", ...paths], PROJECT);
  expect(stderr.match(/^Check /gm)).toHaveLength(paths.length);
});

test.for([
  ["k-means.js", [], /4000, 4000/],
  ["shared-stash.js", ["--allow-read"], /^3 texts/],
])("Deno runs examples/%s with the permissions %j, and exits", async ([name, flags, expected]) => {
  const files = flags.length > 0 ? Object.keys(NOTES).map((note) => join(userSubfolder(NOTES), note)) : [];
  const words = ["run", "--no-prompt", ...flags, join(copies, name), ...files];
  expect((await runCommand(DENO, words, PROJECT)).stdout).toMatch(expected);
});
