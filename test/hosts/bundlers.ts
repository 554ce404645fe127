// Each bundler, building `folder`/main.js into `folder`/dist/main.js with nothing configured but what a test asks for.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";

/** `alias` is in the bundler's own form. `minify: false` spares webpack its minifier, which takes 20 s on a large app. */
const BUILDS = {
  async esbuild(absWorkingDir, { alias, format }) {
    const { build } = await import("esbuild");
    const options = { absWorkingDir, entryPoints: ["main.js"], bundle: true, outdir: "dist", alias, format };
    expect((await build(options)).warnings).toEqual([]);
  },
  async vite(root, { alias }) {
    const { build } = await import("vite");
    const rollupOptions = { input: join(root, "main.js"), output: { entryFileNames: "main.js" } };
    await build({ root, configFile: false, logLevel: "error", resolve: { alias }, build: { rollupOptions } });
  },
  async webpack(context, { alias, mode = "production", minify = true }) {
    const { default: webpack } = await import("webpack");
    const output = { path: join(context, "dist") };
    const options = {
      context,
      mode,
      entry: "./main.js",
      output,
      resolve: { alias },
      optimization: { minimize: minify },
    };
    expect((await promisify(webpack)(options)).toJson("errors-only").errors).toEqual([]);
  },
};

export const BUNDLERS = Object.keys(BUILDS);

/** Gives the names of the scripts in `folder`/dist. There must be no .wasm to host. */
export async function bundle(bundler, folder, options = {}) {
  await BUILDS[bundler](folder, options);
  const names = readdirSync(join(folder, "dist"), { recursive: true });
  expect(names.filter((name) => name.endsWith(".wasm"))).toEqual([]);
  return names.filter((name) => name.endsWith(".js"));
}
