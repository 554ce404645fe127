// Gathers, scatters and masks.
export { accessIndexed } from "./indexed";
export { countTrue, listTrue } from "./nonzero";
