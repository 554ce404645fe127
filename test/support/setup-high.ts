// Runs before every test file under NDWASM_HIGH: puts every address, the runtime's own included, above 2 GiB.
// A memory that a test has capped below that has no room for the ballast, and stays as it is.
const { Instance } = WebAssembly;

WebAssembly.Instance = function (module, imports) {
  const { exports } = new Instance(module, imports);
  const createHeap = () => {
    exports.createHeap();
    exports.allocateForGood(2 ** 31);
  };
  return Object.defineProperty(this, "exports", { value: { ...exports, createHeap } });
};
