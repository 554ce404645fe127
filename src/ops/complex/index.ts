// The public names of this folder.
export { angle } from "./angle.js";
export { complex, conj, imag, real } from "./parts.js";
