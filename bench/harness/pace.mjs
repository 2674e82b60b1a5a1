/** How long a run takes over each thing. A full one takes about ten minutes on two cores. */
export const FULL = {
  /** The most time that a row spends on warming up, for each of its contenders. */
  warmUpMs: 3000,
  rounds: 7,
  roundMs: 200,
  profileMs: 5000,
  /** The share of its calls that the heap row makes. */
  heapShare: 1,
  /** The share of their timers and stored entries that the history and timer rows use. */
  storeShare: 1,
};

/** Enough to see that every contender answers. Its figures mean nothing. */
export const QUICK = {
  warmUpMs: 100,
  rounds: 1,
  roundMs: 50,
  profileMs: 500,
  heapShare: 0.01,
  storeShare: 0.1,
};
