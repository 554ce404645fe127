import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readInflated } from "../../src/io/source.js";
import { ndError } from "../support/helpers.js";
import { bytes, streamOf } from "./support.js";

async function inflated(file, step = 1 << 16) {
  const pieces = [];
  for await (const piece of readInflated(streamOf(file, step))) pieces.push(piece);
  return Buffer.concat(pieces);
}

test("any members, however they arrive, give what was put in them", async () => {
  const member = fc.record({
    unit: fc.uint8Array({ minLength: 1, maxLength: 3000, size: "max" }),
    length: fc.oneof(fc.nat(3), fc.integer({ min: 16_340, max: 16_400 }), fc.nat(200_000)),
    level: fc.constantFrom(0, 1, 9),
    strategy: fc.nat(4),
  });
  const holds = async (members, zeros, step) => {
    const plain = members.map(({ unit, length }) => Buffer.alloc(length, unit));
    const packed = members.map(({ level, strategy }, index) => gzipSync(plain[index], { level, strategy }));
    expect((await inflated(bytes(...packed, Buffer.alloc(zeros)), step)).equals(bytes(...plain))).toBe(true);
  };
  const members = fc.array(member, { minLength: 1, maxLength: 4 });
  await fc.assert(fc.asyncProperty(members, fc.constantFrom(0, 1, 512), fc.constantFrom(997, 1 << 20), holds));
});

test("a member may end at any place in a piece of input", async () => {
  const noise = Buffer.from(fc.sample(fc.uint8Array({ minLength: 22_000, maxLength: 22_000, max: 63 }), 1)[0]);
  const start = Math.floor((noise.length * 2 ** 14) / gzipSync(noise).length) - 40;
  for (let length = start; length < start + 120; length++) {
    const plain = noise.subarray(0, length);
    expect((await inflated(bytes(gzipSync(plain), gzipSync("end")))).equals(bytes(plain, "end"))).toBe(true);
  }
});

test("a header's optional fields are passed over, and gzip inside gzip is left as it is", async () => {
  const inner = bytes(gzipSync("a"), gzipSync("b"));
  const rest = gzipSync(inner, { level: 0 }).subarray(10);
  const member = bytes("\x1f\x8b\x08\x1c\0\0\0\0\0\x03", "\x06\0BC\x02\0\x1f\x8b", "name\0", "comment\0", rest);
  expect(await inflated(bytes(member, member), 3)).toEqual(bytes(inner, inner));
});

test("a cut anywhere but between members, or a wrong checksum in any of them, is an error", async () => {
  const [first, second] = [gzipSync("the first member"), gzipSync("the second member")];
  const file = bytes(first, second);
  const damaged = [first.length, file.length].flatMap((end) => [8, 4].map((back) => end - back));
  const cuts = Array.from(file.keys()).filter((length) => length > 1 && length !== first.length);
  for (const bad of [
    ...cuts.map((length) => file.subarray(0, length)),
    ...damaged.map((at) => file.with(at, ~file[at])),
  ]) {
    await expect(inflated(bad)).rejects.toThrow(ndError("format", /gzip/));
  }
});
