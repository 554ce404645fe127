// A sequence of uniform, normal and exponential variates, for samplers that use a varying number of them.
import { scratch, scratchRecord } from "../heap/scratch";
import { log } from "../simd/logarithm";
import { cos, sin } from "../simd/trigonometry";
import { bitsAt } from "./bits";

/** Normal and exponential variates are made this many bytes at a time, on vectors. */
const BATCH_BYTES: usize = 256;

@unmanaged
export class Stream {
  key: u64;
  position: u64;
  normals: usize;
  normalBytesLeft: usize;
  exponentials: usize;
  exponentialBytesLeft: usize;

  /** The stream of one chunk of a call, in scratch space. Chunks are cut by the shape alone, never by the threads. */
  static open(key: u64, chunk: u32): Stream {
    const stream = scratchRecord<Stream>();
    stream.key = bitsAt(key, chunk);
    stream.position = 0;
    stream.normals = scratch(BATCH_BYTES);
    stream.normalBytesLeft = 0;
    stream.exponentials = scratch(BATCH_BYTES);
    stream.exponentialBytesLeft = 0;
    return stream;
  }

  /** An odd multiple of 2^-53 between 0 and 1, so that it and its complement have logarithms. */
  @inline uniform(): f64 {
    const position = this.position;
    this.position = position + 1;
    return f64(i64(bitsAt(this.key, position) >> 11) | 1) * (1.0 / 9007199254740992.0);
  }

  @inline normal(): f64 {
    if (this.normalBytesLeft === 0) this.makeNormals();
    this.normalBytesLeft -= 8;
    return load<f64>(this.normals + this.normalBytesLeft);
  }

  /** It is never zero. */
  @inline exponential(): f64 {
    if (this.exponentialBytesLeft === 0) this.makeExponentials();
    this.exponentialBytesLeft -= 8;
    return load<f64>(this.exponentials + this.exponentialBytesLeft);
  }

  @inline private uniforms(): v128 {
    return f64x2(this.uniform(), this.uniform());
  }

  private makeNormals(): void {
    for (let to = this.normals, end = to + BATCH_BYTES; to < end; to += 32) {
      const radii = f64x2.sqrt(f64x2.mul(log<f64>(this.uniforms()), f64x2.splat(-2)));
      const angles = f64x2.mul(this.uniforms(), f64x2.splat(2 * Math.PI));
      v128.store(to, f64x2.mul(radii, cos<f64>(angles)));
      v128.store(to, f64x2.mul(radii, sin<f64>(angles)), 16);
    }
    this.normalBytesLeft = BATCH_BYTES;
  }

  private makeExponentials(): void {
    for (let to = this.exponentials, end = to + BATCH_BYTES; to < end; to += 16) {
      v128.store(to, f64x2.neg(log<f64>(this.uniforms())));
    }
    this.exponentialBytesLeft = BATCH_BYTES;
  }
}
