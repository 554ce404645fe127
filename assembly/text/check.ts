// Whether bytes can be scanned as they are, with no decoder.
import { LineField } from "../abi/text";
import { Fields } from "./fields";

// @inline
function is(bytes: v128, value: u8): v128 {
  return i8x16.eq(bytes, i8x16.splat(value));
}

// @inline
function isAtLeast(bytes: v128, value: u8): v128 {
  return i8x16.ge_u(bytes, i8x16.splat(value));
}

/** Which of 16 bytes break UTF-8 (Unicode's table 3-7), each judged by the three before it. */
// @inline
function faultsAt(at: usize, refusesReplacement: bool): v128 {
  const bytes = v128.load(at);
  const before = v128.load(at - 1);
  const twoBefore = v128.load(at - 2);
  const isExpected = v128.or(
    isAtLeast(before, 0xc0),
    v128.or(isAtLeast(twoBefore, 0xe0), isAtLeast(v128.load(at - 3), 0xf0)),
  );
  const isContinuation = is(v128.and(bytes, i8x16.splat(-0x40)), 0x80);
  const isNever = v128.or(isAtLeast(bytes, 0xf5), is(v128.and(bytes, i8x16.splat(-2)), 0xc0));
  // Overlong forms, surrogates, and code points beyond U+10FFFF.
  const isBadOfThree = v128.bitselect(is(before, 0xed), is(before, 0xe0), isAtLeast(bytes, 0xa0));
  const isBadOfFour = v128.bitselect(is(before, 0xf4), is(before, 0xf0), isAtLeast(bytes, 0x90));
  const faults = v128.or(v128.or(v128.xor(isExpected, isContinuation), isNever), v128.or(isBadOfThree, isBadOfFour));
  if (!refusesReplacement) return faults;
  return v128.or(faults, v128.and(is(twoBefore, 0xef), v128.and(is(before, 0xbf), is(bytes, 0xbd))));
}

/**
 * Whether `length` bytes are UTF-8 with no NUL and, with `refusesReplacement`, no U+FFFD. If so, it writes their
 * `LineField` words to `lines`. Three spaces lie before the bytes, and 16 after.
 */
export function checkText(text: usize, length: u32, refusesReplacement: bool, lines: usize): bool {
  let faults = i32x4.splat(0);
  let lineFeeds: u32 = 0;
  let returns: u32 = 0;
  for (let at = text; at <= text + length; at += 16) {
    const bytes = v128.load(at);
    faults = v128.or(faults, is(bytes, 0));
    lineFeeds += popcnt(i8x16.bitmask(is(bytes, 0x0a)));
    returns += popcnt(i8x16.bitmask(is(bytes, 0x0d)));
    if (i8x16.bitmask(v128.or(bytes, v128.load(at - 3)))) faults = v128.or(faults, faultsAt(at, refusesReplacement));
  }
  changetype<Fields>(lines).set(LineField.LineFeeds, lineFeeds);
  changetype<Fields>(lines).set(LineField.Returns, returns);
  return !v128.any_true(faults);
}
