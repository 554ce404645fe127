// The disk fills up at each step of each kind of save in turn. test/hosts/hardship.test.ts has a real limit, and kills.
import fs from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import * as embeddings from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import * as search from "../../src/search/index.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { savesOf } from "./saves.js";

/** A write takes no more than this, as when the disk has room for only a part. */
const SHORT_WRITE_BYTES = 40_000;

const library = { ...nd, embeddings, search };
const [OLD, NEW] = [await savesOf(library, 1), await savesOf(library, 2)];

/** From now on each call that needs room on the disk counts against `disk.steps`, and fails once they are used up. */
function useSmallDisk() {
  const disk = { steps: Infinity, isRenamed: false };
  const error = Object.assign(new Error("ENOSPC: no space left on device"), {
    code: "ENOSPC",
    errno: -constants.errno.ENOSPC,
  });
  const { open, write, fsync } = fs;
  const { rename } = fs.promises;
  const ifRoom = (call, values) => (disk.steps-- > 0 ? call(...values) : values.at(-1)(error));
  vi.spyOn(fs, "open").mockImplementation((...values) => (values[1] === "wx" ? ifRoom(open, values) : open(...values)));
  vi.spyOn(fs, "fsync").mockImplementation((...values) => ifRoom(fsync, values));
  vi.spyOn(fs, "write").mockImplementation((...values) =>
    ifRoom(write, values.with(3, Math.min(values[3], SHORT_WRITE_BYTES))),
  );
  vi.spyOn(fs.promises, "rename").mockImplementation(async (from, to) => {
    if (disk.steps-- <= 0) throw error;
    await rename(from, to);
    disk.isRenamed = true;
  });
  onTestFinished(() => vi.restoreAllMocks());
  return disk;
}

test.each(Object.keys(NEW))("%s is the old file or the new one, with nothing beside it", async (name) => {
  const folder = temporaryFolder();
  const path = join(folder, name);
  const saved = (saves) => saves[name](path).then(() => fs.readFileSync(path));
  const [renewed, old] = [await saved(NEW), await saved(OLD)];
  const disk = useSmallDisk();
  let failures = 0;
  for (let hasFailed = true; hasFailed; failures += Number(hasFailed)) {
    fs.writeFileSync(path, old);
    Object.assign(disk, { steps: failures, isRenamed: false });
    const [{ reason }] = await Promise.allSettled([NEW[name](path)]);
    hasFailed = disk.steps < 0;
    expect(reason).toEqual(hasFailed ? ndError("io", /cannot write .*no space left/) : undefined);
    expect(fs.readFileSync(path).equals(hasFailed && !disk.isRenamed ? old : renewed), `at step ${failures}`).toBe(
      true,
    );
    expect(fs.readdirSync(folder)).toEqual([name]);
  }
  // To open, write, flush, rename, and flush the folder.
  expect(failures).toBeGreaterThanOrEqual(5);
});
