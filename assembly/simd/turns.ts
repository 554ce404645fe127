// Angles of any size as a count of quarter turns and a remainder, by Payne and Hanek's method.

/** The binary digits of 2/π, after one word for those before the point. Generated loops have no data, so no table. */
function wordOfTwoOverPi(index: u32): u64 {
  // biome-ignore format: a table
  switch (index) {
    case 1: return 0xa2f9836e4e441529;
    case 2: return 0xfc2757d1f534ddc0;
    case 3: return 0xdb6295993c439041;
    case 4: return 0xfe5163abdebbc561;
    case 5: return 0xb7246e3a424dd2e0;
    case 6: return 0x06492eea09d1921c;
    case 7: return 0xfe1deb1cb129a73e;
    case 8: return 0xe88235f52ebb4484;
    case 9: return 0xe99c7026b45f7e41;
    case 10: return 0x3991d639835339f4;
    case 11: return 0x9c845f8bbdf9283b;
    case 12: return 0x1ff897ffde05980f;
    case 13: return 0xef2f118b5a0a6d1f;
    case 14: return 0x6d367ecf27cb09b7;
    case 15: return 0x4f463f669e5fea2d;
    case 16: return 0x7527bac7ebe5f17b;
    case 17: return 0x3d0739f78a5292ea;
    case 18: return 0x6bfb5fb11f8d5d08;
    case 19: return 0x56033046fc7b6bab;
    default: return 0;
  }
}

const TWO_TO_MINUS_64: f64 = 1.0 / 18446744073709551616.0;

/** The upper half of the 128-bit product. */
// @inline
export function multiplyHigh(a: u64, b: u64): u64 {
  const lowA = u64(u32(a));
  const lowB = u64(u32(b));
  const middle = (a >> 32) * lowB + ((lowA * lowB) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((lowA * (b >> 32) + u64(u32(middle))) >> 32);
}

/** The 64 digits from bit `position` of those words. */
function digitsAt(position: u32): u64 {
  const word = position >> 6;
  const shift = u64(position & 63);
  return (wordOfTwoOverPi(word) << shift) | ((wordOfTwoOverPi(word + 1) >> 1) >> (63 - shift));
}

/**
 * For a finite angle of at least 1: the `f64` remainder, from -π/4 to π/4, in the low half, and the `i64` count of
 * quarter turns, modulo four, in the high half.
 */
export function quarterTurns(angle: f64): v128 {
  const bits = reinterpret<u64>(angle);
  const significand = (bits & 0xfffffffffffff) | 0x10000000000000;
  // Earlier digits make whole turns. The product has two bits before the point and 126 after.
  const first = u32(bits >> 52) - 1075 + 62;
  const middle = digitsAt(first + 64);
  const carried = multiplyHigh(significand, digitsAt(first + 128));
  const low = significand * middle + carried;
  const high = significand * digitsAt(first) + multiplyHigh(significand, middle) + u64(low < carried);

  // The leading 20 bits times 33 bits of π/2 is exact, which leaves one rounding that matters.
  const fraction = i64((high << 2) | (low >> 62));
  const leading = reinterpret<f64>(reinterpret<u64>(f64(fraction)) & 0xfffffffe00000000);
  const rest = f64(fraction - i64(leading)) + f64(low << 2) * TWO_TO_MINUS_64;
  const remainder = leading * 1.5707963267341256 + (leading * 6.077100506506192e-11 + rest * (Math.PI / 2));
  return i64x2(reinterpret<i64>(remainder * TWO_TO_MINUS_64), (high + 0x2000000000000000) >> 62);
}
