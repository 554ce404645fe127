// What a contender in a process of its own needs. It imports little, since some are timed from their start.
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** An entry point of the build of ndwasm in the folder `dist`. */
export function importBuild(dist, entry = "index") {
  return import(pathToFileURL(join(dist, "node", `${entry}.js`)));
}

/** Sends `result` to be checked. Then it answers each number of milliseconds with the seconds that `time` gives. */
export function takeTurns(result, time) {
  process.on("message", async (milliseconds) => process.send(await time(milliseconds)));
  process.on("disconnect", () => process.exit());
  process.send(result);
}
