// The README's chart, drawn from the leads that the suites last recorded on this machine.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { cachePath, ROOT } from "./measure.js";

const CHART = resolve(ROOT, "docs/speed.svg");
const LATEST = cachePath("headlines.json");

/** The job and the peer of each bar, by the name that a suite gives to `recordHeadline`. */
const BARS = {
  programs: ["Whole programs, compiled", "tuned typed-array loops"],
  "programs in jax-js": ["The same programs", "jax-js"],
  arrays: ["Single array operations", "the fastest of three JavaScript libraries"],
  onnx: ["Six ONNX models", "onnxruntime-web"],
  decoder: ["A token from a 4-bit language model", "onnxruntime-web"],
  training: ["Training word vectors", "gensim"],
  search: ["A search among 200,000 vectors", "native hnswlib"],
};

const [WIDTH, LEFT, RIGHT, TOP, ROW, BAR] = [780, 290, 70, 44, 42, 22];
const [INK, FAINT, BLUE] = ["#1f2328", "#656d76", "#2f6feb"];

function text(x, y, content, { size = 14, fill = INK, anchor = "start", weight = 400 } = {}) {
  const style = `font-size="${size}" font-weight="${weight}" fill="${fill}" text-anchor="${anchor}"`;
  return `<text x="${x}" y="${y}" ${style}>${content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>`;
}

function draw(figures) {
  const longest = Math.max(...figures.map(({ spread }) => spread[1]));
  const xOf = (lead) => Math.round(LEFT + ((WIDTH - LEFT - RIGHT) * lead) / longest);
  const bars = figures.flatMap(({ headline, lead, spread }, row) => {
    const [job, peer] = BARS[headline];
    const y = TOP + row * ROW + ROW / 2;
    const [low, high] = spread.map(xOf);
    return [
      text(LEFT - 12, y - 2, job, { anchor: "end" }),
      text(LEFT - 12, y + 13, `against ${peer}`, { anchor: "end", size: 11, fill: FAINT }),
      `<rect x="${LEFT}" y="${y - BAR / 2}" width="${xOf(lead) - LEFT}" height="${BAR}" fill="${BLUE}"/>`,
      `<path d="M${low} ${y - 4}v8m0 -4H${high}m0 -4v8" stroke="${INK}" fill="none"/>`,
      text(high + 8, y + 5, `${lead.toPrecision(2)}×`, { weight: 600 }),
    ];
  });
  const bottom = TOP + figures.length * ROW;
  const machines = [...new Set(figures.map(({ machine }) => machine))].join("; ");
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 34}" font-family="system-ui, sans-serif">`,
    "<title>How many times as fast ndwasm is as each peer</title>",
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    text(LEFT, 28, "Times as fast as the peer", { weight: 600 }),
    ...bars,
    `<path d="M${xOf(1)} ${TOP}V${bottom}" stroke="${INK}" stroke-dasharray="3 3"/>`,
    text(16, bottom + 22, `The dashed line is the peer's speed, and whiskers show the spread. ${machines}.`, {
      size: 11,
      fill: FAINT,
    }),
    "</svg>\n",
  ].join("\n");
}

const latestHeadlines = () => (existsSync(LATEST) ? JSON.parse(readFileSync(LATEST, "utf8")) : {});

export function keepHeadlines(records, machine) {
  const fresh = records.map((record) => [record.headline, { ...record, machine }]);
  writeFileSync(LATEST, JSON.stringify({ ...latestHeadlines(), ...Object.fromEntries(fresh) }));
}

export function writeChart() {
  const latest = latestHeadlines();
  const missing = Object.keys(BARS).filter((headline) => !latest[headline]);
  if (missing.length > 0) throw new Error(`these have not been measured yet: ${missing.join(", ")}`);
  writeFileSync(CHART, draw(Object.keys(BARS).map((headline) => latest[headline])));
  console.log(`Wrote ${CHART}`);
}
