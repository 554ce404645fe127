import { defineConfig } from "vitest/config";

const testTimeout = process.env.NDWASM_STRESS ? 3_600_000 : 120_000;
const common = { setupFiles: ["test/support/setup.ts"], testTimeout, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    reporters: ["default", "./test/support/skip-reporter.ts"],
    projects: [
      { test: { ...common, name: "source", include: ["test/**/*.test.ts"], exclude: ["test/hosts/**"] } },
      // A project of its own, so that the package is packed and installed only for runs that need it.
      { test: { ...common, name: "package", include: ["test/hosts/*.test.ts"], globalSetup: "test/hosts/install.ts" } },
    ],
  },
});
