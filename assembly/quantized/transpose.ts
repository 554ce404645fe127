// Moves the channels of images of bytes from first to last, 16 channels of 16 pixels at a time.
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange, roundUp } from "../jobs/work";
import { loadBytes, storeBytes, zipHigh, zipHighWords, zipLow, zipLowWords } from "./bytes";

const SIDE: u32 = 16;

@unmanaged
class Images {
  channels: u32;
  pixels: u32;
  y: usize;
  x: usize;
  end: usize;
}

/** Writes a vector for each four pixels, 64 bytes apart, whose words are those pixels' four channels. */
// @inline
function zipChannels(to: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(to, zipLowWords(zipLow(a, b), zipLow(c, d)));
  v128.store(to, zipHighWords(zipLow(a, b), zipLow(c, d)), 64);
  v128.store(to, zipLowWords(zipHigh(a, b), zipHigh(c, d)), 128);
  v128.store(to, zipHighWords(zipHigh(a, b), zipHigh(c, d)), 192);
}

/** An item is `SIDE` pixels. A pixel's last vector spills into the next pixel, so that is written first. */
function movePixels(context: usize, first: u32, end: u32): void {
  const job = changetype<Images>(context);
  const channels = job.channels;
  const pixels = job.pixels;
  const along = piecesOf(pixels, SIDE);
  const words = scratch(SIDE * SIDE);
  for (let item = first; item < end; item++) {
    const image = (item / along) * channels * pixels;
    const left = (item % along) * SIDE;
    const count = min(SIDE, pixels - left);
    const start = job.y + image + left * channels;
    const stop = start + count * channels;
    for (let top = roundUp(channels, SIDE); top > 0; ) {
      top -= SIDE;
      for (let row = top, to = words; row < min(top + SIDE, channels); row += 4, to += 16) {
        const from = job.x + image + row * pixels + left;
        const last = (channels - 1 - row) * pixels;
        // Whole vectors are quicker to load, wherever the array goes on.
        const readable = from + min<u32>(3 * pixels, last) + SIDE <= job.end ? SIDE : count;
        // biome-ignore format: four rows, of which a missing one repeats the last
        zipChannels(to,
          loadBytes(from, readable, 0), loadBytes(from + min(pixels, last), readable, 0),
          loadBytes(from + min<u32>(2 * pixels, last), readable, 0), loadBytes(from + min<u32>(3 * pixels, last), readable, 0));
      }
      for (let from = words, to = start + top; to < stop; from += 64) {
        const lowFirst = v128.shuffle<u32>(v128.load(from), v128.load(from, 16), 0, 4, 1, 5);
        const lowSecond = v128.shuffle<u32>(v128.load(from, 32), v128.load(from, 48), 0, 4, 1, 5);
        const highFirst = v128.shuffle<u32>(v128.load(from), v128.load(from, 16), 2, 6, 3, 7);
        const highSecond = v128.shuffle<u32>(v128.load(from, 32), v128.load(from, 48), 2, 6, 3, 7);
        storeBytes(to, stop - to, v128.shuffle<u64>(lowFirst, lowSecond, 0, 2));
        to += channels;
        if (to < stop) storeBytes(to, stop - to, v128.shuffle<u64>(lowFirst, lowSecond, 1, 3));
        to += channels;
        if (to < stop) storeBytes(to, stop - to, v128.shuffle<u64>(highFirst, highSecond, 0, 2));
        to += channels;
        if (to < stop) storeBytes(to, stop - to, v128.shuffle<u64>(highFirst, highSecond, 1, 3));
        to += channels;
      }
    }
  }
}

/** `x` is `[images, channels, pixels]` and `y` is `[images, pixels, channels]`. No extent is zero. */
export function moveChannelsLast(images: u32, channels: u32, pixels: u32, y: usize, x: usize): void {
  const mark = scratchMark();
  const job = scratchRecord<Images>();
  job.channels = channels;
  job.pixels = pixels;
  job.y = y;
  job.x = x;
  job.end = x + images * channels * pixels;
  forEachRange(movePixels, changetype<usize>(job), images * piecesOf(pixels, SIDE), 2 * SIDE * roundUp(channels, SIDE));
  releaseScratch(mark);
}
