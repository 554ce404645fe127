// Loads one file in a process of its own, and prints the seconds that took and the first and last values.
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { loadVectors } from "../../../dist/node/embeddings.js";
import * as nd from "../../../dist/node/index.js";

const floatsOf = ({ buffer }) => new Float32Array(buffer, 128);

const LOADERS = {
  readFileSync: (path) => floatsOf(readFileSync(path)),
  readFile: async (path) => floatsOf(await readFile(path)),
  load: async (path) => (await nd.load(path)).data,
  loadVectors: async (path) => (await loadVectors(path)).matrix.data,
};

const [loader, path] = process.argv.slice(2);
const start = performance.now();
const values = await LOADERS[loader](path);
const seconds = (performance.now() - start) / 1000;
console.log(JSON.stringify({ seconds, size: values.length, ends: [values[0], values.at(-1)] }));
