// Serves the playground to this machine alone, with the headers that give a page shared memory and so threads.
// Run it with Node. It prints the address, whose port is that in PORT, or else a free one.
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const ROOT = new URL("../../", import.meta.url);
const PAGE = "/examples/playground/";
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Cache-Control": "no-cache",
};

const ownFiles = readdirSync(new URL(".", import.meta.url), { recursive: true });
/** Nothing else in the checkout or the package can be reached. */
const paths = new Set([
  "/dist/ndwasm.min.js",
  "/build/sample.js",
  "/build/sample-text.js",
  ...ownFiles.map((name) => PAGE + name.replaceAll("\\", "/")),
]);

const server = createServer(async ({ url }, response) => {
  const [address] = url.split("?");
  if (address === "/") return response.writeHead(302, { Location: PAGE }).end();
  const path = address === PAGE ? `${PAGE}index.html` : address;
  const body = paths.has(path) && (await readFile(new URL(`.${path}`, ROOT)).catch(() => undefined));
  if (!body) return response.writeHead(404).end("Not found.");
  response.writeHead(200, { ...HEADERS, "Content-Type": `${TYPES[extname(path)]}; charset=utf-8` }).end(body);
});

await once(server.listen(Number(process.env.PORT ?? 0), "127.0.0.1"), "listening");
console.log(`The playground is at http://127.0.0.1:${server.address().port}${PAGE}`);
