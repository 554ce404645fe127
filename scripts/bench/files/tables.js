// Makes a CSV file of numbers, or loads one and prints the seconds that took and the first and last values.
import { appendFileSync, createReadStream, renameSync, writeFileSync } from "node:fs";
import Papa from "papaparse";
import * as nd from "../../../dist/node/index.js";

const FILE_BYTES = 1e8;
const NAMES = [..."abcdefghij"];

function make(path, spell) {
  const partial = `${path}.partial`;
  writeFileSync(partial, `${NAMES}\n`);
  let state = 1;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return spell((state / 2147483647 - 0.5) * 2000);
  };
  for (let bytes = 0; bytes < FILE_BYTES; ) {
    const text = Array.from({ length: 1000 }, () => `${NAMES.map(next)}\n`).join("");
    appendFileSync(partial, text);
    bytes += text.length;
  }
  renameSync(partial, path);
}

/** Streams the file through the parser. Every cell becomes a number, but only the first and the last are kept. */
function parse(path, options, numberOf) {
  let [size, first, last] = [0];
  let isHeader = true;
  const chunk = ({ data }) => {
    for (const row of data) {
      if (!isHeader && row.length > 1) {
        for (const cell of row) last = numberOf(cell);
        first ??= numberOf(row[0]);
        size += row.length;
      }
      isHeader = false;
    }
  };
  return new Promise((resolve, error) => {
    const complete = () => resolve({ size, ends: [first, last] });
    Papa.parse(createReadStream(path, "utf8"), { ...options, delimiter: ",", newline: "\n", chunk, complete, error });
  });
}

const TASKS = {
  makeFull: (path) => make(path, String),
  makeShort: (path) => make(path, (value) => value.toFixed(2)),
  dynamicTyping: (path) => parse(path, { dynamicTyping: true }, (cell) => cell),
  number: (path) => parse(path, {}, Number),
  async loadCsv(path) {
    const columns = [...(await nd.loadCsv(path)).values()];
    return { size: columns.length * columns[0].size, ends: [columns[0].data[0], columns.at(-1).data.at(-1)] };
  },
};

const [task, path] = process.argv.slice(2);
const start = performance.now();
const loaded = await TASKS[task](path);
console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, ...loaded }));
