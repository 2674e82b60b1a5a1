/** The provider has refused a refund, and has sent nothing under its key. */
export class Declined extends Error {}

/**
 * A stand-in for a payment provider's API. Like a real one, it answers a key as it did the first time. So it makes one
 * refund for each key, and a key that it has declined stays declined.
 */
export class Provider {
  readonly refunds = new Map<string, { paymentId: string; cents: number }>();
  /** What the shops have with the provider, in cents. Refunds are paid from it. */
  balance = Infinity;
  /** The origin of its checkout page. */
  url = "http://127.0.0.1:3000";
  readonly #declined = new Set<string>();

  /** The page at which a customer pays an order. */
  checkoutUrl(shop: string, orderId: string): string {
    return `${this.url}/checkout/${shop}/${orderId}`;
  }

  refund(paymentId: string, cents: number, idempotencyKey: string): Promise<void> {
    if (this.refunds.has(idempotencyKey)) return Promise.resolve();
    if (cents > this.balance || this.#declined.has(idempotencyKey)) {
      this.#declined.add(idempotencyKey);
      return Promise.reject(new Declined("The balance is too low"));
    }
    this.balance -= cents;
    this.refunds.set(idempotencyKey, { paymentId, cents });
    return Promise.resolve();
  }
}
