// The public names of this folder.
export { type Compiled, compile } from "./compile.js";
export {
  type Gradient,
  type GradOptions,
  grad,
  stopGradient,
  type ValueAndGrad,
  type ValueAndGradOptions,
  type Vjp,
  valueAndGrad,
  vjp,
} from "./grad.js";
export type { AnyArguments, ArrayTree } from "./tree.js";
