// A Vite plugin that makes the sources' imports as cheap under test as they are in the built package.

/**
 * Runs at the end of a module. Vite keeps exports as getters in a hash table, so a loop over bytes pays a lookup and a
 * call for each constant that it names. No module of ours reassigns an export, so they can be plain properties.
 */
function settle(exports) {
  for (const [name, value] of Object.entries(exports)) Object.defineProperty(exports, name, { value, writable: true });
  // V8 gives a fixed layout to an object through which others look up their properties.
  const heir = Object.create(exports);
  for (let lookup = 0; lookup < 20; lookup++) heir.absent;
}

export const plainExports = {
  name: "plain exports",
  transform: {
    filter: { id: { include: /\/(src|assembly)\/.*\.ts$/, exclude: /\/node_modules\// } },
    handler: (code) => ({ code: `${code}\n;(${settle})(__vite_ssr_exports__);`, map: null }),
  },
};
