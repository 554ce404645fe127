// The codes of the elementwise operations. Each group starts at the bits that describe all of its members.

export const enum OpTrait {
  /** Takes many cycles an element, so that threads pay off early. */
  Costly = 32,
  /** Gives `bool` whatever it takes. */
  Predicate = 64,
  /** A code divided by this is the number of sources. */
  Source = 128,
}

export const enum Op {
  Copy = OpTrait.Source,
  Negative,
  Abs,
  Sign,
  Square,
  Cube,
  Sqrt,
  Reciprocal,
  Floor,
  Ceil,
  Trunc,
  Invert,

  Exp = OpTrait.Source + OpTrait.Costly,
  Expm1,
  Log,
  Log1p,
  Log2,
  Log10,
  Sin,
  Cos,
  Tan,
  Arcsin,
  Arccos,
  Arctan,
  Sinh,
  Cosh,
  Tanh,
  Arcsinh,
  Arccosh,
  Arctanh,
  Erf,
  Sigmoid,

  IsNan = OpTrait.Source + OpTrait.Predicate,
  IsInf,
  IsFinite,
  LogicalNot,

  Add = 2 * OpTrait.Source,
  Subtract,
  Multiply,
  Divide,
  Minimum,
  Maximum,
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor,
  LeftShift,
  RightShift,

  FloorDivide = 2 * OpTrait.Source + OpTrait.Costly,
  Mod,
  Power,
  Arctan2,
  Hypot,

  Equal = 2 * OpTrait.Source + OpTrait.Predicate,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  LogicalAnd,
  LogicalOr,
  LogicalXor,

  Clip = 3 * OpTrait.Source,
  /** `z ? x : y`. The one source that is `bool` whatever the others are. */
  Where,
  /** `x` to the nearest multiple of `z / y`, one of which is 1. */
  Round,
  /** `|x| * y + z`. */
  Tolerance,

  /** Whether `x` equals `y`, or is within `z` of a finite `y`. */
  IsClose = 3 * OpTrait.Source + OpTrait.Predicate,
  IsCloseOrNan,
  /** Whether an `int64` stands to a `uint64` in one of the `Ordering`s in `z`. */
  CompareMixed,
}

export const enum Ordering {
  Below = 1,
  Same = 2,
  Above = 4,
}
