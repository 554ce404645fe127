// A page that is not isolated has an unshared memory, where growth detaches every view. Here each allocation grows it.
import { expect, test, vi } from "vitest";
import { host } from "#host";
import * as nd from "../../../src/index.js";
import { engine } from "../../../src/runtime/runtime.js";
import { effort } from "../../support/effort.js";
import { temporaryFolder } from "../../support/helpers.js";
import { outcomeOf, prepare, variantsOf, workloadNames } from "../workloads/index.js";
import { TICKET_WORKLOADS } from "../workloads/sharing.js";

vi.spyOn(host, "whyNoSharedMemory").mockReturnValue("the test says so");

const NAMES = (await workloadNames(23)).filter((name) => !(name in TICKET_WORKLOADS));

test.each(NAMES)("%s keeps no view across an allocation", async (name) => {
  nd.shutdown();
  expect(engine().machine.memory.buffer).toBeInstanceOf(ArrayBuffer);
  for (const variant of await variantsOf(name, 6, temporaryFolder(), effort(1, 4))) {
    engine().kernels.forceGrowth(1000);
    using prepared = await prepare(name, variant);
    expect(await outcomeOf(prepared), variant.dtype).toBe(variant.expected);
    engine().kernels.forceGrowth(0);
  }
});
