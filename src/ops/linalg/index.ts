// The public names of this folder.
export { matmul } from "./matmul.js";
