// Contenders that cannot share a process. Each calls `takeTurns`, of child.js.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

/** The next message of a contender, after sending it `request`, if there is one. */
export function ask(child, request) {
  return new Promise((resolve, reject) => {
    const fail = (code) => reject(new Error(`${child.spawnargs.join(" ")} exited with ${code}`));
    child.once("exit", fail).once("message", (answer) => {
      child.off("exit", fail);
      resolve(answer);
    });
    if (request) child.send(request);
  });
}

export function dismiss(child) {
  child.disconnect();
  return once(child, "exit");
}

/**
 * For contenders of one thread. Each would stay on a core of its own, and on a shared machine one core may be half as
 * fast as another for seconds on end, which taking turns cannot even out.
 */
export function pinToOneCore(children) {
  const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
  for (const { pid } of children) execFileSync("taskset", ["--pid", "--cpu-list", core, String(pid)]);
}

/**
 * The seconds in each turn for each of `{ command, execPath }`, once `check` has seen their results. Only one runs at a time, and
 * they take turns, so that a noisy moment hits them all.
 */
export async function timeProcesses(
  contenders,
  check,
  { threads, warmUpMs, turns, turnMs, serialization = "advanced" },
) {
  const children = contenders.map(({ command: [script, ...rest], execPath }) =>
    fork(script, rest, { execPath, serialization }),
  );
  try {
    check(await Promise.all(children.map((child) => ask(child))));
    for (const child of children) await ask(child, warmUpMs);
    if (threads === 1) pinToOneCore(children);
    const samples = children.map(() => []);
    for (let turn = 0; turn < turns; turn++) {
      for (const [at, child] of children.entries()) samples[at].push(await ask(child, turnMs));
    }
    return samples;
  } finally {
    await Promise.all(children.filter(({ connected }) => connected).map(dismiss));
  }
}
