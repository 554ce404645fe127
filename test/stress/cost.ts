// What a call costs. Time is the processor's, which a busy machine does not stretch.

export function processorSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** `megabytes` is how far the process's resident memory rose, at the end or at a new peak on the way. */
export async function costOf(call) {
  const peak = () => process.resourceUsage().maxRSS * 1024;
  const before = { seconds: processorSeconds(), resident: process.memoryUsage.rss(), peak: peak() };
  await call();
  const resident = peak() > before.peak ? peak() : process.memoryUsage.rss();
  return { seconds: processorSeconds() - before.seconds, megabytes: (resident - before.resident) / 1e6 };
}
