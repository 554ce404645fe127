// What the kinds of convolution and pooling have in common.
import { Activation, finishRun } from "./activation";
import { Window } from "./window";

/** `y = activation(x * weights + biases)`, for `images` images of `groups` groups of planes. */
@unmanaged
export class Layer {
  type: i32;
  window: Window;
  images: u32;
  groups: u32;
  /** Planes of `x` in a group. */
  channels: u32;
  /** Planes of `y` in a group. */
  filters: u32;
  y: usize;
  x: usize;
  weights: usize;
  /** One for each filter, or zero for none. */
  biases: usize;
  activation: Activation;

  @inline bias<T>(filter: u32): T {
    return this.biases ? load<T>(this.biases + filter * sizeof<T>()) : <T>-0.0;
  }

  /** Makes `count` sums of one filter into the elements of `y` that start `offset` bytes in. */
  @inline finish<T>(filter: u32, count: u32, offset: usize, sums: usize): void {
    finishRun<T>(this.activation, count, this.y + offset, sums, this.bias<T>(filter), 0, 0);
  }
}
