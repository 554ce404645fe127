/** How much of something to do: `quick` in the ordinary suite, and `long` under `npm run stress`. */
export function effort(quick, long) {
  return process.env.NDWASM_STRESS ? long : quick;
}

/** The seed of every test that takes any. */
export const SEED = Number(process.env.NDWASM_SEED ?? 1);
