// Single elements in linear memory.
import { TypeCode } from "../../assembly/abi/core.js";
import { type Complex, partTypeOf, type Scalar, type TypeInfo } from "../dtype.js";
import { engine } from "../runtime/runtime.js";

export function readElement(type: TypeInfo, address: number): Scalar | Complex {
  const memory = engine().viewUpTo(address + type.bytes);
  switch (type.code) {
    case TypeCode.Float64:
      return memory.getFloat64(address, true);
    case TypeCode.Float32:
      return memory.getFloat32(address, true);
    case TypeCode.Float16:
      return engine().kernels.halfToFloat(memory.getUint16(address, true));
    case TypeCode.Int64:
      return memory.getBigInt64(address, true);
    case TypeCode.Int32:
      return memory.getInt32(address, true);
    case TypeCode.Int16:
      return memory.getInt16(address, true);
    case TypeCode.Int8:
      return memory.getInt8(address);
    case TypeCode.Uint64:
      return memory.getBigUint64(address, true);
    case TypeCode.Uint32:
      return memory.getUint32(address, true);
    case TypeCode.Uint16:
      return memory.getUint16(address, true);
    case TypeCode.Uint8:
      return memory.getUint8(address);
    case TypeCode.Bool:
      return memory.getUint8(address) !== 0;
    case TypeCode.Complex128:
      return { re: memory.getFloat64(address, true), im: memory.getFloat64(address + 8, true) };
    case TypeCode.Complex64:
      return { re: memory.getFloat32(address, true), im: memory.getFloat32(address + 4, true) };
  }
}

/** The last two come from `checkParts`. */
export function writeElement(
  type: TypeInfo,
  address: number,
  value: number | bigint,
  imaginary: number | bigint = 0,
): void {
  if (type.kind === "complex") {
    writeElement(partTypeOf(type), address, value);
    writeElement(partTypeOf(type), address + type.bytes / 2, imaginary);
    return;
  }
  const memory = engine().viewUpTo(address + type.bytes);
  if (typeof value === "bigint") memory.setBigUint64(address, value, true);
  else if (type.code === TypeCode.Float64) memory.setFloat64(address, value, true);
  else if (type.code === TypeCode.Float32) memory.setFloat32(address, value, true);
  else if (type.code === TypeCode.Float16) memory.setUint16(address, engine().kernels.doubleToHalf(value), true);
  else if (type.bytes === 4) memory.setUint32(address, value, true);
  else if (type.bytes === 2) memory.setUint16(address, value, true);
  else memory.setUint8(address, value);
}
