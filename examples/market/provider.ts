/** A stand-in for a payment provider's API. Like a real one, it makes one refund for each key. */
export class Provider {
  readonly refunds = new Map<string, { paymentId: string; cents: number }>();

  refund(paymentId: string, cents: number, idempotencyKey: string): Promise<void> {
    if (!this.refunds.has(idempotencyKey)) this.refunds.set(idempotencyKey, { paymentId, cents });
    return Promise.resolve();
  }
}
