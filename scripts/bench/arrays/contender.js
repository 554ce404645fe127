// One build of ndwasm on one case, on one thread, in a process of its own. Its argument is a variant, as JSON.
import { importBuild, takeTurns } from "../child.js";
import { timeCalls } from "../timing.js";
import { adapterFor, prepare } from "./adapter.js";

const { task, dist, relaxedSimd } = JSON.parse(process.argv[2]);
// The runtime asks `validate` whether the engine has relaxed SIMD.
if (relaxedSimd === false) WebAssembly.validate = () => false;
const nd = await importBuild(dist);
nd.configure({ threads: 1 });
if (relaxedSimd !== undefined && nd.info().relaxedSimd !== relaxedSimd) {
  throw new Error(
    `this case needs relaxed SIMD to be ${relaxedSimd ? "on" : "off"}, and on Node ${process.version} it is not`,
  );
}

const { result, call } = await prepare(adapterFor(nd), task);
// As a list in JSON, since one version of Node may not read what another has serialized.
takeTurns(Array.from(result), (milliseconds) => timeCalls({ call }, { rounds: 1, milliseconds }).call[0]);
