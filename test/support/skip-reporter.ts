// Says what was skipped and why. In CI nothing may be missing, so there a skip fails the run.
const SLOW = "slow, so left to CI: set CI=true";

export default class SkipReporter {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    const reasons = new Map();
    for (const test of skipped) {
      const reason = test.result().note ?? (test.tags.includes("slow") ? SLOW : "no reason given");
      reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
    }
    for (const [reason, count] of reasons) console.log(`Skipped ${count}: ${reason}`);
    if (skipped.length > 0 && process.env.CI) {
      console.error("A skipped test is a failure in CI.");
      process.exitCode = 1;
    }
  }
}
