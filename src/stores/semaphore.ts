import { busy } from "../contract/error.ts";

interface Waiter {
  permits: number;
  mustRun: boolean;
  admit(): void;
  refuse(error: Error): void;
}

/** A counting semaphore that admits work in order of arrival. */
export class Semaphore {
  readonly #stallMs: number;
  #free: number;
  readonly #waiters = new Set<Waiter>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** If no work ends for `stallMs`, the waiters fail with CONFLICT. The running work may be waiting for one of them. */
  constructor(permits: number, stallMs: number) {
    this.#free = permits;
    this.#stallMs = stallMs;
  }

  /** Runs work once enough permits are free. With `mustRun`, the work is never refused, however long it waits. */
  async run<T>(permits: number, work: () => T | Promise<T>, mustRun = false): Promise<T> {
    if (!this.#waiters.size && permits <= this.#free) this.#free -= permits;
    else {
      await new Promise<void>((admit, refuse) => {
        this.#waiters.add({ permits, mustRun, admit, refuse });
        this.#timer ??= setTimeout(() => this.#refuseAll(), this.#stallMs);
      });
    }
    try {
      return await work();
    } finally {
      this.#free += permits;
      this.#admit();
    }
  }

  #admit(): void {
    for (const waiter of this.#waiters) {
      if (waiter.permits > this.#free) break;
      this.#free -= waiter.permits;
      this.#waiters.delete(waiter);
      waiter.admit();
    }
    clearTimeout(this.#timer);
    this.#timer = this.#waiters.size ? setTimeout(() => this.#refuseAll(), this.#stallMs) : undefined;
  }

  #refuseAll(): void {
    for (const waiter of this.#waiters) {
      if (waiter.mustRun) continue;
      this.#waiters.delete(waiter);
      waiter.refuse(busy("The database is busy with another call"));
    }
    this.#admit();
  }
}
