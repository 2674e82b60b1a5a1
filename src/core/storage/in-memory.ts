/** Marks a store that lives in this process's memory. It is an ordinary property, so a `{ ...store }` wrapper keeps it. */
export const IN_MEMORY: unique symbol = Symbol.for("@afford/chat-kit/in-memory");

/** Whether a store forgets everything when the process ends. */
export function isInMemory(store: object): boolean {
  return IN_MEMORY in store;
}
