/** How many bytes at each end of a refused line are searched for its id. */
export const END_BYTES = 200;

const EMPTY = new Uint8Array();

/** A whole line, or only the two ends of one that is past the limit. */
export interface Line {
  bytes: Uint8Array;
  oversize: boolean;
}

/** Collects the bytes of one line. Once the line is too large, it keeps only the two ends. */
export class LineBuffer {
  #bytes = EMPTY;
  #length = 0;
  #oversize = false;
  readonly #maxBytes: number;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Adds to the line. */
  append(piece: Uint8Array): void {
    const length = this.#length + piece.length;
    if (length > this.#bytes.length) {
      // Doubling keeps the copying linear, however small the pieces are.
      const larger = new Uint8Array(Math.max(length, 2 * this.#length));
      larger.set(this.#bytes.subarray(0, this.#length));
      this.#bytes = larger;
    }
    this.#bytes.set(piece, this.#length);
    this.#length = length;
    if (length > this.#maxBytes) {
      this.#bytes.copyWithin(END_BYTES, length - END_BYTES, length);
      this.#length = 2 * END_BYTES;
      this.#oversize = true;
    }
  }

  /** Returns the line that ends with this piece, and starts the next. Read the line before the piece changes. */
  take(lastPiece: Uint8Array = EMPTY): Line {
    // Most lines arrive in one piece, and need no copy.
    if (this.#length === 0 && lastPiece.length <= this.#maxBytes) {
      return { bytes: lastPiece, oversize: false };
    }
    this.append(lastPiece);
    const line = { bytes: this.#bytes.subarray(0, this.#length), oversize: this.#oversize };
    this.#bytes = EMPTY;
    this.#length = 0;
    this.#oversize = false;
    return line;
  }
}
