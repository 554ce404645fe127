// The public names of this folder.
export { complex, conj, imag, real } from "./parts.js";
