// Fourier transforms. There is no relaxed build, so that a spectrum has the same bits on every host.
// @module fourier
export { transformLines } from "./lines";
export { fillTables, tableBytes } from "./tables";
