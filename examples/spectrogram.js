// node examples/spectrogram.js [SOUND.wav [PICTURE.pgm]]
// Draws the spectrogram of a WAV file in the terminal and, if asked, as a picture: time runs to the right, frequency
// upward, and loud is bright. With no file it makes up a rising whistle over a steady tone of 440 Hz.
import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import * as nd from "ndwasm";

const FRAME = 1024;
const HOP = FRAME / 4;
/** Frames are transformed this many at a time, so that a long recording needs little more memory than its picture. */
const BLOCK = 4096;
const RANGE_DB = 80;
const SHADES = " .:-=+*#%@";
const [ROWS, COLUMNS] = [16, 72];

const [PCM, FLOAT, EXTENSIBLE] = [1, 3, 0xfffe];
/** @type {Record<string, (bytes: Buffer, at: number) => number>} */
const SAMPLE_READERS = {
  [`${PCM}/8`]: (bytes, at) => bytes[at] / 128 - 1,
  [`${PCM}/16`]: (bytes, at) => bytes.readInt16LE(at) / 2 ** 15,
  [`${PCM}/24`]: (bytes, at) => bytes.readIntLE(at, 3) / 2 ** 23,
  [`${PCM}/32`]: (bytes, at) => bytes.readInt32LE(at) / 2 ** 31,
  [`${FLOAT}/32`]: (bytes, at) => bytes.readFloatLE(at),
  [`${FLOAT}/64`]: (bytes, at) => bytes.readDoubleLE(at),
};

/**
 * The mean of a WAV file's channels, from -1 to 1, and its samples in a second.
 * @param {string} path
 */
function readWav(path) {
  const file = readFileSync(path);
  /** @type {Map<string, Buffer>} */
  const chunks = new Map();
  const isWav = file.toString("latin1", 0, 4) === "RIFF" && file.toString("latin1", 8, 12) === "WAVE";
  for (let at = 12; isWav && at + 8 <= file.length; ) {
    const size = file.readUInt32LE(at + 4);
    chunks.set(file.toString("latin1", at, at + 4), file.subarray(at + 8, at + 8 + size));
    at += 8 + size + (size % 2);
  }
  const [format, data] = [chunks.get("fmt "), chunks.get("data")];
  if (!format || !data) throw new Error(`${path} is not a WAV file`);
  const encoding = format.readUInt16LE(format.readUInt16LE(0) === EXTENSIBLE ? 24 : 0);
  const [channels, rate, bits] = [format.readUInt16LE(2), format.readUInt32LE(4), format.readUInt16LE(14)];
  const read = SAMPLE_READERS[`${encoding}/${bits}`];
  if (!read) throw new Error(`${path} is compressed (format ${encoding}, ${bits} bits); save it as PCM`);

  const length = Math.floor(data.length / (bits / 8) / channels);
  const samples = new Float32Array(length * channels);
  for (let index = 0; index < samples.length; index++) samples[index] = read(data, (index * bits) / 8);
  return { rate, sound: nd.scope(() => nd.mean(nd.array(samples).reshape([length, channels]), { axis: 1 })) };
}

function madeUpSound() {
  const rate = 8000;
  const t = nd.divide(nd.arange(3 * rate), rate);
  const tone = nd.sin(nd.multiply(t, 2 * Math.PI * 440));
  const whistle = nd.sin(nd.multiply(nd.square(t), 2 * Math.PI * 600));
  return { rate, sound: nd.add(nd.multiply(tone, 0.5), nd.multiply(whistle, 0.3)).astype("float32") };
}

/**
 * The power of each frequency in each frame, where a sine wave at full scale has 1.
 * @param {nd.NDArray} sound
 */
function spectrogram(sound) {
  const hann = nd.hanning(FRAME);
  const taper = nd.divide(hann, nd.sum(hann).item() / 2).astype("float32");
  const frames = nd.slidingWindowView(sound, FRAME, { step: HOP });
  const power = nd.zeros([frames.shape[0], FRAME / 2 + 1], { dtype: "float32" });
  for (let first = 0; first < frames.shape[0]; first += BLOCK) {
    nd.scope(() => {
      const block = `${first}:${first + BLOCK}`;
      nd.square(nd.abs(nd.rfft(nd.multiply(frames.slice(block), taper))), { out: power.slice(block) });
    });
  }
  return power;
}

/**
 * Keeps the loudest of each of `count` stretches of the first axis.
 * @param {nd.NDArray} image
 * @param {number} count
 */
function shrink(image, count) {
  const length = Math.min(count, image.shape[0]);
  const edges = Array.from({ length: length + 1 }, (_, at) => Math.floor((at * image.shape[0]) / length));
  return nd.stack(edges.slice(1).map((end, at) => nd.max(image.slice(`${edges[at]}:${end}`), { axis: 0 })));
}

const [soundPath, picturePath] = process.argv.slice(2);
const { rate, sound } = soundPath ? readWav(soundPath) : madeUpSound();
if (sound.size < FRAME) throw new Error(`the sound has ${sound.size} samples, and needs at least ${FRAME}`);

const power = nd.scope(() => spectrogram(sound));
// From 0 to 255 over the decibels below the peak, with the highest frequency in the first row.
const image = nd.scope(() => {
  const relative = nd.divide(power, nd.max(power).item() || 1);
  const brightness = nd.add(nd.multiply(nd.log10(relative), 2550 / RANGE_DB), 255);
  return nd.flip(nd.maximum(brightness, 0).astype("uint8").transpose(), { axis: 0 });
});

const sketch = nd.scope(() => shrink(shrink(image.transpose(), COLUMNS).transpose(), ROWS));
for (let row = 0; row < ROWS; row++) {
  const shades = Array.from(sketch.slice(row).toTypedArray(), (level) => SHADES[(Number(level) * SHADES.length) >> 8]);
  console.log(`${(((ROWS - row) / ROWS) * (rate / 2)).toFixed(0).padStart(6)} Hz |${shades.join("")}`);
}

const strongest = nd.rfftfreq(FRAME, { d: 1 / rate }).get(nd.argmax(nd.mean(power, { axis: 0 })).item());
console.log(`${(sound.size / rate).toFixed(2)} s at ${rate} Hz; the strongest frequency is ${strongest.toFixed(0)} Hz`);

if (picturePath) {
  const [height, width] = image.shape;
  writeFileSync(picturePath, Buffer.concat([Buffer.from(`P5 ${width} ${height} 255\n`), image.toTypedArray()]));
}
