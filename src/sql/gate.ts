import { ChatKitError } from "../core/contract/error.ts";

interface Waiter {
  places: number;
  mustRun: boolean;
  admit(): void;
  refuse(error: Error): void;
}

/** Lets work through in order of arrival, as long as there are places left for it. */
export class Gate {
  readonly #stallMs: number;
  #free: number;
  readonly #waiters = new Set<Waiter>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** Those who wait are refused when no work has ended for `stallMs`, as when it is waiting for one of them. */
  constructor(places: number, stallMs: number) {
    this.#free = places;
    this.#stallMs = stallMs;
  }

  /** Runs work that takes up so many places. With `mustRun` it waits for as long as it has to. */
  async run<T>(places: number, work: () => T | Promise<T>, mustRun = false): Promise<T> {
    if (!this.#waiters.size && places <= this.#free) this.#free -= places;
    else {
      await new Promise<void>((admit, refuse) => {
        this.#waiters.add({ places, mustRun, admit, refuse });
        this.#timer ??= setTimeout(() => this.#refuseAll(), this.#stallMs);
      });
    }
    try {
      return await work();
    } finally {
      this.#free += places;
      this.#admit();
    }
  }

  #admit(): void {
    for (const waiter of this.#waiters) {
      if (waiter.places > this.#free) break;
      this.#free -= waiter.places;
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
      waiter.refuse(
        new ChatKitError("CONFLICT", "The database is busy with another call. Try again shortly.", {
          kind: "busy",
        }),
      );
    }
    this.#admit();
  }
}
