// The kernel of each operation and type.
// biome-ignore-all format: a table
import { numberKernel } from "../../build/dispatch";
import { Op } from "../../build/operations";
import { TypeCode } from "../abi/core";
import { Kernel } from "./loops";

/** The caller knows that `op` is defined for `type`, which is not float16. `bool` is treated as `uint8`. */
export function kernelFor(op: Op, type: i32): Kernel {
  switch (type) {
    case TypeCode.Float64: return numberKernel<f64>(op);
    case TypeCode.Float32: return numberKernel<f32>(op);
    case TypeCode.Int64: return numberKernel<i64>(op);
    case TypeCode.Int32: return numberKernel<i32>(op);
    case TypeCode.Int16: return numberKernel<i16>(op);
    case TypeCode.Int8: return numberKernel<i8>(op);
    case TypeCode.Uint64: return numberKernel<u64>(op);
    case TypeCode.Uint32: return numberKernel<u32>(op);
    case TypeCode.Uint16: return numberKernel<u16>(op);
    default: return numberKernel<u8>(op);
  }
}
