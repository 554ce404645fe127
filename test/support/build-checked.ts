// Once for each run that uses the checked kernels.
export { buildCheckedKernels as setup } from "../../scripts/build-kernels.js";
