// npm run bench [-- SUITE [FILTER...]]: runs every suite in suites/, or one, each in a process of its own.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

const folder = join(import.meta.dirname, "suites");
const suites = readdirSync(folder).flatMap((name) => (name.endsWith(".js") ? [name.slice(0, -3)] : []));
const [chosen, ...filters] = process.argv.slice(2);
if (chosen && !suites.includes(chosen)) throw new Error(`no suite "${chosen}"; the suites are ${suites.join(", ")}`);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
for (const suite of chosen ? [chosen] : suites) {
  console.log(`\n== ${suite}`);
  const { status } = spawnSync(process.execPath, [join(folder, `${suite}.js`), ...filters], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
