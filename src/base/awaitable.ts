/** A value, or a promise of it. */
export type Awaitable<T> = T | Promise<T>;

/** Whether a value has to be awaited. Some drivers return promises of a class of their own. */
export function isPromise<T>(value: Awaitable<T>): value is Promise<T> {
  return typeof (value as Partial<Promise<T>> | undefined)?.then === "function";
}

/** Passes a value to `next`: at once if it is there, and otherwise when its promise resolves. */
export function andThen<T, Next>(value: Awaitable<T>, next: (value: T) => Awaitable<Next>): Awaitable<Next> {
  return isPromise(value) ? Promise.resolve(value).then(next) : next(value);
}
