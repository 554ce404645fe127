// The public names of this folder.
export {
  type PolyderOptions,
  type PolyintOptions,
  polyadd,
  polyder,
  polyint,
  polysub,
  polyval,
} from "./coefficients.js";
export { type PolyfitOptions, polyfit, type VanderOptions, vander } from "./fit.js";
export { roots } from "./roots.js";
