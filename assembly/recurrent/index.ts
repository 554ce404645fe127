// Recurrent layers. Arrays are packed in C order and apart from each other, and a `type` is the `TypeCode` of float32
// or float64. No result depends on the thread count.
// @module recurrent
export { sweepSequences } from "./sweep";
