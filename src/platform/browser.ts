// Pages and their workers.
import { BYTES_BY_RANK, FIRST_LETTER, LETTERS, MODULE_LETTERS } from "../../build/kernels.js";
import { NdError, show } from "../errors.js";
import type { Host } from "./host.js";

/**
 * The build spells each common byte with one letter, and each other with a prefix and a letter. Base64 would hide the
 * module's repeats from gzip and add a third to its download; inflating a packed module would treble a page's start.
 */
function moduleBytes(): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(MODULE_LETTERS.length);
  let length = 0;
  let firstRank = 0;
  for (let at = 0; at < MODULE_LETTERS.length; at++) {
    const letter = MODULE_LETTERS.charCodeAt(at) - FIRST_LETTER;
    if (letter < LETTERS) bytes[length++] = BYTES_BY_RANK[firstRank + letter];
    firstRank = letter < LETTERS ? 0 : (letter - LETTERS + 1) * LETTERS;
  }
  return bytes.subarray(0, length);
}

export const host: Host = {
  cores: () => navigator.hardwareConcurrency,
  whyNoSharedMemory: () =>
    globalThis.crossOriginIsolated
      ? undefined
      : "the page has no shared memory because it is not cross-origin isolated; serve it with the headers " +
        '"Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp"',
  maySleep: () => "DedicatedWorkerGlobalScope" in globalThis,
  moduleBytes,
  decodeBase64(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
    return bytes;
  },
  startWorker(program, message, onError) {
    const source = `onmessage = ({ data }) => { (${program})(data); close(); };`;
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    const worker = new Worker(url);
    URL.revokeObjectURL(url);
    worker.onerror = (event) => onError(event.message ?? "the page's Content-Security-Policy may forbid blob: workers");
    worker.postMessage(message);
  },
  // An uncaught error does not end a page's worker, and nothing tells it of `close` or `terminate`.
  onWorkerExit() {},
  // A message, unlike a timer, is not slowed down in a background tab.
  yieldToEvents: () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        resolve();
      };
      port2.postMessage(undefined);
    }),
  isRereadable: async () => false,
  listFolder: async () => undefined,
  readFile: () => undefined,
  async createFile(path) {
    throw new NdError("unsupported", `a browser cannot save to ${show(path)}; put the encoded bytes in a Blob`);
  },
  // A request resolves an address against the page or the worker, as `fetch` will.
  pathBeside: async (path, segments) => new URL(segments.map(encodeURIComponent).join("/"), new Request(path).url).href,
};
