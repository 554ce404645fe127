import { expect, test } from "vitest";
import { cpuQuota } from "../../src/platform/cpu-quota.js";

const version1 = (group, quota) => ({
  [`cpu${group}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`cpu${group}/cpu.cfs_period_us`]: "100000\n",
});

test.each([
  ["no control groups", "", {}, Infinity],
  ["no limit", "0::/\n", { "cpu.max": "max 100000\n" }, Infinity],
  ["docker run --cpus 2", "0::/\n", { "cpu.max": "200000 100000\n" }, 2],
  ["a fraction over", "0::/\n", { "cpu.max": "125000 50000\n" }, 2],
  ["less than a core", "0::/\n", { "cpu.max": "25000 100000\n" }, 1],
  ["a limit on the pod", "0::/pod/app\n", { "pod/cpu.max": "300000 100000\n", "pod/app/cpu.max": "max 100000\n" }, 3],
  ["the lower of two", "0::/a/b\n", { "a/cpu.max": "800000 100000\n", "a/b/cpu.max": "400000 100000\n" }, 4],
  ["version 1, unlimited", "3:cpu,cpuacct:/\n", version1("", -1), Infinity],
  ["version 1, mounted as the root", "4:cpuset:/x\n3:cpuacct,cpu:/docker/1f\n0::/\n", version1("", 200000), 2],
  ["version 1, under its own path", "4:cpuset:/x\n3:cpu:/job\n", version1("/job", 600000), 6],
])("the quota with %s", (_, groups, files, cores) => {
  const read = (path) => (path === "/proc/self/cgroup" ? groups : (files[path.replace("/sys/fs/cgroup/", "")] ?? ""));
  expect(cpuQuota(read)).toBe(cores);
});
