// Running a command in this process.
import { vi } from "vitest";

/** Gives what the command wrote to standard output and to standard error. */
export async function run(command, ...words) {
  const streams = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write").mockReturnValue(true));
  try {
    await command().exitOverride().parseAsync(words, { from: "user" });
    const [out, err] = streams.map(({ mock }) => mock.calls.join(""));
    return { out, err };
  } finally {
    for (const stream of streams) stream.mockRestore();
  }
}
