// Pages and their workers.
import { NdError, show } from "../errors.js";
import type { Host } from "./host.js";
import { latin1Bytes } from "./latin1.js";

export const host: Host = {
  cores: () => navigator.hardwareConcurrency,
  whyNoSharedMemory: () =>
    globalThis.crossOriginIsolated
      ? undefined
      : "the page has no shared memory because it is not cross-origin isolated; serve it with the headers " +
        '"Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp"',
  maySleep: () => "DedicatedWorkerGlobalScope" in globalThis,
  latin1Bytes,
  decodeBase64: (text) => latin1Bytes(atob(text)),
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
