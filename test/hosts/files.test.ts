// Arrays and files on every host: what Node writes is the same everywhere, from every kind of source.
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import * as here from "../../src/index.js";
import { make, recipes } from "../io/support.js";
import { effort } from "../support/effort.js";
import { DTYPES } from "../support/helpers.js";
import { HOSTS, PERMISSION, runOnHost, USER_FOLDER } from "./support.js";

const hex = (bytes) => Buffer.from(bytes).toString("hex");

test.for(HOSTS)("an array sent from Node is the same on %s, and on its way back", async (host, context) => {
  const sent = here.scope(() => {
    const special = ["float64", "float32", "float16"].map((dtype) =>
      here.array([Number.NaN, -0, Infinity, -Infinity], { dtype }),
    );
    const arrays = [...special, here.array([2n ** 64n - 1n]), ...fc.sample(recipes, 80).map(make)];
    expect(new Set(arrays.map(({ dtype }) => dtype))).toEqual(new Set(DTYPES));
    return arrays.map((array) => ({ json: JSON.stringify(array), npy: hex(here.encode(array)) }));
  });
  const program = async (nd, texts) => {
    const { port1, port2 } = new MessageChannel();
    const proxies = texts.map((text) => nd.toProxy(nd.fromProxy(JSON.parse(text))));
    const moved = await new Promise((resolve) => {
      port2.onmessage = ({ data }) => resolve(data);
      port1.postMessage(proxies, { transfer: proxies.map(({ data }) => data.buffer) });
    });
    port2.close();
    return moved
      .map((proxy) => nd.fromProxy(proxy))
      .map((array) => ({
        json: JSON.stringify(array),
        npy: Array.from(nd.encode(array), (byte) => byte.toString(16).padStart(2, "0")).join(""),
      }));
  };
  const texts = sent.map(({ json }) => json);
  expect(await runOnHost(context, host, program, texts)).toEqual(sent);
});

/** The same table in each container, in a folder and at an address. */
async function publish() {
  const files = here.scope(() => {
    const matrix = here.array([1, 2, 3, 4], { shape: [2, 2], dtype: "float32" });
    const npz = here.encodeAll({ matrix }, { compress: true });
    const text = Buffer.from("2 2\nä 1 2\nb 3 4\n");
    const safetensors = here.encodeAll({ matrix }, { format: "safetensors" });
    return {
      npy: here.encode(matrix),
      npz,
      "npz.gz": gzipSync(npz),
      safetensors,
      vec: text,
      "vec.gz": Buffer.concat([gzipSync(text.subarray(0, 9)), gzipSync(text.subarray(9))]),
    };
  });
  const folder = mkdtempSync(join(USER_FOLDER, "files-"));
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  const server = createServer(({ url }, response) => {
    const file = files[url.slice(1)];
    response.writeHead(file ? 200 : 404, { "Access-Control-Allow-Origin": "*", Connection: "close" }).end(file);
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const authority = `127.0.0.1:${server.address().port}`;
  return { names: Object.keys(files), folder, folderUrl: pathToFileURL(folder).href, authority };
}

test.for(HOSTS)("every kind of source is read on %s", async (host, context) => {
  const program = async (nd, { names, folder, folderUrl, authority }) => {
    const site = `http://${authority}/`;
    const isPage = "document" in globalThis;
    if (isPage) document.head.append(Object.assign(document.createElement("base"), { href: site }));
    const sources = {
      path: (name) => (isPage ? name : `${folder}/${name}`),
      "file URL": !isPage && ((name) => new URL(`${folderUrl}/${name}`)),
      address: (name) => site + name,
      URL: (name) => new URL(name, site),
      "blob URL": (_, bytes) => URL.createObjectURL(new Blob([bytes])),
      "data URL": (_, bytes) => `data:;base64,${btoa(String.fromCharCode(...bytes))}`,
      Response: (name) => fetch(site + name),
      Blob: (_, bytes) => new Blob([bytes]),
      File: (name, bytes) => new File([bytes], name),
      stream: (_, bytes) => new Blob([bytes]).stream(),
      async *generator(_, bytes) {
        for (let at = 0; at < bytes.length; at += 5) yield bytes.subarray(at, at + 5);
      },
      bytes: (_, bytes) => bytes,
      "borrowed bytes": (_, bytes) => nd.array(bytes).data,
      ArrayBuffer: (_, bytes) => bytes.buffer,
    };
    const values = {};
    for (const name of names) {
      const bytes = new Uint8Array(await (await fetch(site + name)).arrayBuffer());
      for (const [kind, sourceOf] of Object.entries(sources).filter(([, sourceOf]) => sourceOf)) {
        const source = await sourceOf(name, bytes);
        const matrix = name.startsWith("vec")
          ? (await nd.embeddings.loadVectors(source)).matrix
          : await nd.load(source);
        values[`${name} from ${kind}`] = String(matrix.toArray());
      }
    }
    const failureOf = (source) => nd.load(source).catch(({ code, message }) => `${code}: ${message}`);
    const gzip = new Uint8Array(await (await fetch(`${site}npz.gz`)).arrayBuffer());
    return { values, missing: await failureOf(`${site}missing`), cut: await failureOf(gzip.subarray(0, -9)) };
  };
  const place = await publish();
  const flags = host === "deno" ? [`--allow-read=${place.folder}`, `--allow-net=${place.authority}`] : [];
  const { values, missing, cut } = await runOnHost(context, host, program, place, { flags });
  expect(Object.keys(values).length).toBeGreaterThanOrEqual(13 * place.names.length);
  expect(Object.entries(values).filter(([, found]) => found !== "1,2,3,4")).toEqual([]);
  expect(missing).toMatch(/^io: .*missing: HTTP 404/);
  expect(cut).toMatch(/^format: .*gzip/);
});

test.for(HOSTS)("%s saves a file and saves over it, or says why it cannot", async (host, context) => {
  const path = join(mkdtempSync(join(USER_FOLDER, "saved-")), "a.npy");
  const program = (nd, path) =>
    Promise.all([[0], [1, 2]].map((values) => nd.save(path, nd.array(values)))).then(
      () => null,
      ({ code }) => code,
    );
  const flags = host === "deno" ? [`--allow-read=${USER_FOLDER}`, `--allow-write=${USER_FOLDER}`] : [];
  const refusal = await runOnHost(context, host, program, path, { flags });
  expect(refusal).toBe(host.endsWith("page") ? "unsupported" : null);
  if (!refusal) expect(here.scope(() => here.decode(readFileSync(path)).toArray())).toEqual([1, 2]);
});

test("Node's permission model lets a file be saved, and saved over", async (context) => {
  const path = join(mkdtempSync(join(USER_FOLDER, "saved-")), "a.npy");
  const program = async (nd, path) => {
    for (const values of [[0], [1, 2]]) await nd.save(path, nd.array(values));
    return (await nd.load(path)).toArray();
  };
  const flags = [PERMISSION, "--no-warnings", `--allow-fs-read=${USER_FOLDER}`, `--allow-fs-write=${USER_FOLDER}`];
  expect(await runOnHost(context, "node", program, path, { flags })).toEqual([1, 2]);
});

test("Deno's refusal of a path is an io error that names the permission", async (context) => {
  const program = (nd) => nd.load("a.npy").catch(({ code, message }) => `${code}: ${message}`);
  expect(await runOnHost(context, "deno", program)).toMatch(/^io: .*--allow-read/);
});

test("without shared memory, a load survives the growth that it causes", async (context) => {
  const program = async (nd, length) => {
    const file = nd.encode(nd.arange(length));
    const rows = Array.from({ length: length / 100 }, (_, row) => `w${row}${` ${row}`.repeat(100)}\n`);
    nd.shutdown();
    const [fromBlob, fromStream, vectors] = await Promise.all([
      nd.load(new Blob([file])),
      nd.load(new Blob([file]).stream()),
      nd.embeddings.loadVectors(new Blob(rows)),
    ]);
    const countsUp = ({ data }, step) => data.length === length && data.every((x, at) => x === Math.floor(at / step));
    return [countsUp(fromBlob, 1), countsUp(fromStream, 1), countsUp(vectors.matrix, 100)];
  };
  expect(await runOnHost(context, "file page", program, effort(600_000, 3_000_000))).toEqual([true, true, true]);
});
