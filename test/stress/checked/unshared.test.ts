// A page that is not isolated has an unshared memory, where growth detaches every view. Here each allocation grows it.
import { expect, test, vi } from "vitest";
import { host } from "#host";
import * as nd from "../../../src/index.js";
import { engine } from "../../../src/runtime/runtime.js";
import { effort } from "../../support/effort.js";
import { temporaryFolder } from "../../support/helpers.js";
import { outcomeOf, prepare, variantsOf, WORKLOADS } from "../workloads/index.js";

vi.spyOn(host, "whyNoSharedMemory").mockReturnValue("the test says so");

test.each(Object.keys(WORKLOADS))("%s keeps no view across an allocation", async (name) => {
  nd.shutdown();
  expect(engine().machine.memory.buffer).toBeInstanceOf(ArrayBuffer);
  for (const variant of await variantsOf(name, 6, temporaryFolder(), effort(1, 4))) {
    engine().kernels.forceGrowth(1000);
    using prepared = await prepare(name, variant);
    expect(await outcomeOf(prepared), variant.dtype).toBe(variant.expected);
    engine().kernels.forceGrowth(0);
  }
});
