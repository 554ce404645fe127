// Prints how many milliseconds longer a program's first call takes than its later ones, in this new process.
// Arguments: the program, and "compiled" or "eager".
import * as nd from "../../../dist/node/index.js";
import { median } from "../statistics.js";
import { loadProgram } from "./catalogue.js";
import { disposeAll, eagerly, toNdwasm } from "./contenders.js";

const LATER_CALLS = 9;

const [name, mode] = process.argv.slice(2);
const { ndwasm, inputs } = await loadProgram(name);
nd.configure({ threads: 1 });
const arrays = inputs.map(toNdwasm);
const run = mode === "compiled" ? nd.compile(ndwasm) : eagerly(ndwasm);

const [first, ...later] = Array.from({ length: 1 + LATER_CALLS }, () => {
  const start = performance.now();
  disposeAll(run(...arrays));
  return performance.now() - start;
});
console.log(first - median(later));
