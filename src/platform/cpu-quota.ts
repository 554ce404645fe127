// The processor time that Linux's control groups allow this process, as `docker run --cpus` and Kubernetes set it.

/** A file's text, or "" if it cannot be read. */
export type ReadText = (path: string) => string;

const MOUNT = "/sys/fs/cgroup";

/** In cores. "max", -1 and a missing file all mean no limit. */
function coresOf(quota: string, period: string): number {
  const cores = Number(quota) / Number(period);
  return cores > 0 ? cores : Infinity;
}

function quotaOfVersion1(read: ReadText, group: string): number {
  return coresOf(read(`${MOUNT}/cpu${group}/cpu.cfs_quota_us`), read(`${MOUNT}/cpu${group}/cpu.cfs_period_us`));
}

function quotaOfVersion2(read: ReadText, group: string): number {
  const [quota, period] = read(`${MOUNT}${group}/cpu.max`).split(" ");
  return coresOf(quota, period);
}

/**
 * The least quota, in whole cores, of the process's group and those above it; or Infinity. A container may have its
 * own group mounted as the root, whatever its path is said to be, and the walk ends there too.
 */
export function cpuQuota(read: ReadText): number {
  const groups = read("/proc/self/cgroup");
  const version1 = /^\d+:(?:[^:]*,)?cpu(?:,[^:]*)?:(.*)$/m.exec(groups);
  const names = ((version1 ?? /^0::(.*)$/m.exec(groups))?.[1] ?? "").split("/").filter(Boolean);
  const quotaOf = version1 ? quotaOfVersion1 : quotaOfVersion2;
  let group = "";
  let least = quotaOf(read, group);
  for (const name of names) {
    group += `/${name}`;
    least = Math.min(least, quotaOf(read, group));
  }
  return Math.max(Math.floor(least), 1);
}
