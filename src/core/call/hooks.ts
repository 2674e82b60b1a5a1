// Two ways in which the kit calls an author's hooks. `runHook` is the third.

/** Runs a hook that nobody waits for. */
export function detached(hook: () => unknown, onFailure: (error: unknown) => void): void {
  try {
    const result = hook();
    if (result instanceof Promise) result.catch(onFailure);
  } catch (error) {
    onFailure(error);
  }
}

/**
 * Returns the result of a hook that must be synchronous. Throws on a promise, which is truthy and would allow
 * everything.
 */
export function synchronous<T>(hook: string, answer: T): T {
  if (!(answer instanceof Promise)) return answer;
  answer.catch(() => {});
  throw new TypeError(`\`${hook}\` returned a promise, and must be synchronous`);
}
