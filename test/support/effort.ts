/** How much of something to do: `quick` in the ordinary suite, and `long` under `npm run stress`. */
export function effort(quick, long) {
  return process.env.NDWASM_STRESS ? long : quick;
}
