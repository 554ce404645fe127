// Runs before every test file under NDWASM_HIGH: puts every address, the runtime's own included, above 2 GiB.
// A memory that a test has capped below that has no room for the ballast, and stays as it is.
import { afterAll, beforeEach } from "vitest";
import { shutdown } from "../../src/runtime/runtime.js";

const { Instance } = WebAssembly;
let isWanted = true;

// A test with GiB in its name places a ballast of its own, and there is no room for two.
beforeEach(({ task }) => {
  if (isWanted === task.name.includes("GiB")) shutdown();
  isWanted = !task.name.includes("GiB");
});

WebAssembly.Instance = function (module, imports) {
  const { exports } = new Instance(module, imports);
  let ballast = 0;
  const createHeap = () => {
    exports.createHeap();
    ballast = isWanted && exports.allocatePermanent(2 ** 31) ? 2 ** 31 : 0;
  };
  // Tests force growth by asking for as much as is reserved.
  const reservedBytes = () => exports.reservedBytes() - ballast;
  return Object.defineProperty(this, "exports", { value: { ...exports, createHeap, reservedBytes } });
};
afterAll(() => {
  WebAssembly.Instance = Instance;
});
