// node examples/semantic-search.js MODEL_FOLDER [PORT]
// Semantic search over HTTP, with documents added while it serves.
// It needs `npm install @huggingface/tokenizers`, and a sentence encoder such as
// https://huggingface.co/Xenova/all-MiniLM-L6-v2. Put the encoder's config.json, tokenizer.json, tokenizer_config.json
// and onnx/model_quantized.onnx in the folder.
//
//   curl -X PUT localhost:8080/documents/soup -d 'Simmer the onions and the carrots in stock.'
//   curl 'localhost:8080/search?q=what+to+cook&k=3'
//   curl -X DELETE localhost:8080/documents/soup
//   curl localhost:8080/stats
import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { Tokenizer } from "@huggingface/tokenizers";
import * as nd from "ndwasm";
import { loadOnnx } from "ndwasm/onnx";
import { VectorIndex } from "ndwasm/search";

const MAX_TOKENS = 256;
const MAX_DOCUMENT_BYTES = 1 << 16;

const [folder, port = "8080"] = process.argv.slice(2);
if (!folder) throw new Error("give the folder of a sentence encoder");
/** @param {string} name */
const readJson = async (name) => JSON.parse(await readFile(join(folder, name), "utf8"));
const tokenizer = new Tokenizer(await readJson("tokenizer.json"), await readJson("tokenizer_config.json"));

// Pooling becomes part of the model: a text's vector is the mean of its tokens' vectors.
const graph = await loadOnnx(join(folder, "onnx/model_quantized.onnx"));
graph.output("vector", graph.mean(graph.slice(graph.value("last_hidden_state"), 0), { axis: 0 }));
const session = new nd.Session(graph);
graph.dispose();

const index = new VectorIndex({ dim: (await readJson("config.json")).hidden_size });
const texts = new Map();
const queries = nd.stash("query vectors", { maxEntries: 10_000, maxBytes: 32 << 20, ttlMs: 3_600_000 });

/**
 * The model runs in steps, so other requests are answered meanwhile.
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function embed(text, signal) {
  const { ids } = tokenizer.encode(text);
  // The last token marks the end, so it stays.
  ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
  const inputs = nd.scope(() => {
    const tokens = nd.array([ids], { dtype: "int64" });
    const all = { input_ids: tokens, attention_mask: nd.onesLike(tokens), token_type_ids: nd.zerosLike(tokens) };
    // Not every encoder has all three inputs.
    return new Map(Object.entries(all).filter(([given]) => session.inputs.some(({ name }) => name === given)));
  });
  const running = session.runAsync(inputs, { outputs: ["vector"], signal });
  // runAsync has copied its inputs.
  for (const input of inputs.values()) input.dispose();
  return (await running).vector;
}

class HttpError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {URLSearchParams} parameters
 * @param {AbortSignal} signal
 */
async function search(parameters, signal) {
  const [text, k] = [parameters.get("q"), Number(parameters.get("k") ?? 10)];
  if (!text) throw new HttpError(400, "give the query as q");
  if (!(Number.isInteger(k) && k >= 1 && k <= 100)) throw new HttpError(400, "k must be a whole number from 1 to 100");
  const cached = queries.peek(text);
  const vector = cached ?? (await embed(text, signal));
  try {
    if (!cached) queries.put(text, vector);
    return index.search(vector, { k }).map(({ key, score }) => ({ id: key, score, text: texts.get(key) }));
  } finally {
    vector.dispose();
  }
}

/** @param {import("node:http").IncomingMessage} request */
async function readText(request) {
  const pieces = [];
  let bytes = 0;
  for await (const piece of request) {
    bytes += piece.length;
    if (bytes <= MAX_DOCUMENT_BYTES) pieces.push(piece);
  }
  if (bytes > MAX_DOCUMENT_BYTES) throw new HttpError(413, `a document has at most ${MAX_DOCUMENT_BYTES} bytes`);
  return Buffer.concat(pieces).toString();
}

/**
 * @param {string} id
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function addDocument(id, text, signal) {
  const vector = await embed(text, signal);
  await index.add(id, vector).finally(() => vector.dispose());
  // It may have been deleted while it was being added.
  if (index.has(id)) texts.set(id, text);
  return { id, size: index.size };
}

/** @param {string} id */
function removeDocument(id) {
  if (!index.remove(id)) throw new HttpError(404, "there is no such document");
  texts.delete(id);
  return { id, size: index.size };
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {AbortSignal} signal
 */
async function answer(request, signal) {
  const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
  const [, written] = /^\/documents\/(.+)/.exec(pathname) ?? [];
  const id = written && decodeURIComponent(written);
  if (id && request.method === "PUT") return addDocument(id, await readText(request), signal);
  if (id && request.method === "DELETE") return removeDocument(id);
  if (pathname === "/search") return search(searchParams, signal);
  if (pathname === "/stats") return { documents: index.size, cache: queries.stats(), memory: nd.memory() };
  throw new HttpError(404, "the routes are PUT and DELETE /documents/ID, GET /search?q=TEXT and GET /stats");
}

const server = createServer(async (request, response) => {
  // Stop the run if its client disconnects.
  const disconnected = new AbortController();
  response.on("close", () => disconnected.abort());
  const [status, body] = await answer(request, disconnected.signal).then(
    (result) => [200, result],
    (error) => [error.status ?? (error instanceof URIError ? 400 : 500), { error: error.message }],
  );
  response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
});
server.listen(Number(port), "127.0.0.1", () => {
  const address = server.address();
  console.log(`Listening on http://127.0.0.1:${typeof address === "object" ? address?.port : port}`);
});
