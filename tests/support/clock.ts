import { setImmediate } from "node:timers/promises";
import FakeTimers from "@sinonjs/fake-timers";

/** Waits on the global timers, which `inVirtualTime` replaces. */
export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Runs a test on a clock that jumps to the next timer whenever nothing else is left to do. No I/O may be in it. */
export async function inVirtualTime<T>(test: () => Promise<T>): Promise<T> {
  const clock = FakeTimers.install({
    now: Date.now(),
    toFake: ["setTimeout", "clearTimeout", "Date"],
    // An earlier test's socket may close meanwhile, and Node's fetch throws if its timer is left running.
    shouldClearNativeTimers: true,
  });
  const started = Date.now() - Math.ceil(performance.now());
  // On Bun `now` is an own property, and elsewhere it is inherited.
  const ownNow = Object.getOwnPropertyDescriptor(performance, "now");
  Object.defineProperty(performance, "now", { value: () => Date.now() - started, configurable: true });
  try {
    let finished = false;
    const result = test().finally(() => finished = true);
    result.catch(() => {});
    for (await setImmediate(); !finished; await setImmediate()) {
      if (!clock.countTimers()) throw new Error("The test is waiting, and no timer is left");
      clock.next();
    }
    return await result;
  } finally {
    if (ownNow) Object.defineProperty(performance, "now", ownNow);
    else Reflect.deleteProperty(performance, "now");
    clock.uninstall();
  }
}
