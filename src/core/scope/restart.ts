/** Ends an attempt early. The scope runs `prepare` outside the transaction, and then begins another attempt. */
export class Restart extends Error {
  readonly prepare: () => unknown;

  constructor(prepare: () => unknown) {
    super("The kit has no more use for this transaction; roll it back, and throw this error on");
    this.prepare = prepare;
  }
}
