// Serves the playground to this machine alone, with the headers that give a page shared memory and so threads.
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const ROOT = new URL("../", import.meta.url);
const PAGE = "/examples/playground/";
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Cache-Control": "no-cache",
};

/** By address. Nothing else in the checkout can be reached. */
const files = new Map([
  [PAGE, `${PAGE}index.html`],
  ...["/dist/ndwasm.min.js", "/build/sample-text.js"].map((path) => [path, path]),
  ...readdirSync(new URL(`.${PAGE}`, ROOT)).map((name) => [PAGE + name, PAGE + name]),
]);

const server = createServer(async ({ url }, response) => {
  const [address] = url.split("?");
  if (address === "/") return response.writeHead(302, { Location: PAGE }).end();
  const path = files.get(address);
  const body = path && (await readFile(new URL(`.${path}`, ROOT)).catch(() => undefined));
  if (!body) return response.writeHead(404).end(path ? "Not built yet: run `npm run build`." : "Not found.");
  response.writeHead(200, { ...HEADERS, "Content-Type": `${TYPES[extname(path)]}; charset=utf-8` }).end(body);
});

await once(server.listen(Number(process.env.PORT ?? 0), "127.0.0.1"), "listening");
console.log(`The playground is at http://127.0.0.1:${server.address().port}${PAGE}`);
