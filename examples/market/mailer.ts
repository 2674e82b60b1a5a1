export interface Mail {
  to: string;
  text: string;
}

/** A stand-in for an email API, which prints each mail. Like a real one, it sends one mail for each key. */
export class Mailer {
  readonly #sent = new Set<string>();

  send({ to, text }: Mail, idempotencyKey: string): Promise<void> {
    if (!this.#sent.has(idempotencyKey)) console.log(`Mail to ${to}: ${text}`);
    this.#sent.add(idempotencyKey);
    return Promise.resolve();
  }
}
