// The Fourier transforms' codes. Files in abi/ are both AssemblyScript and TypeScript.

/** Which side of a transform is a real signal. The other side is then the first `n / 2 + 1` terms of its spectrum. */
export const enum RealSide {
  Neither,
  Input,
  Output,
}
