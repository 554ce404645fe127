/** How a tally finds a value's bin. */
export const enum Binning {
  /** The value is the bin's index. */
  Index,
  /** Between edges that are evenly spaced, but for rounding. */
  Even,
  /** Between any ascending edges. */
  Uneven,
}
