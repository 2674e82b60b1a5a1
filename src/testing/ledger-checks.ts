import { fieldsOf } from "../base/objects.ts";
import { randomKey } from "../base/random-key.ts";
import type { Acquisition, Ledger } from "../core/storage/ledger.ts";
import { checkFor } from "./contract-case.ts";
import { LONG_MS } from "./contract-timing.ts";

const check = checkFor("ledger");

/** Races for a free entry, and returns the holder that won it. */
export async function raceForEntry(ledger: Ledger, name: string): Promise<string> {
  const holders = Array.from({ length: 20 }, (_, index) => `racer-${index}`);
  const found = await Promise.all(holders.map((holder) => ledger.acquire(name, holder)));
  const winners = holders.filter((_, index) => found[index].status === "acquired");
  expectEqual("the number of winners of an absent or expired entry", winners.length, 1);
  return winners[0];
}

/** Checks that someone who does not hold an entry can't renew or complete it, and has them try to release it. */
export async function expectNotHolder(
  ledger: Ledger,
  name: string,
  holder: string,
  who: string,
): Promise<void> {
  expectEqual(`renew by ${who}`, await ledger.renew(name, holder), false);
  expectEqual(`complete by ${who}`, await ledger.complete(name, holder, '"forged"', LONG_MS), false);
  await ledger.release(name, holder);
}

/** Throws unless the ledger returned what is expected. An `Acquisition` may have fields of the ledger's own. */
export function expectEqual(
  what: string,
  actual: unknown,
  expected: Acquisition | boolean | number | number[] | string,
): void {
  const { status, answer } = fieldsOf(actual);
  check(what, status ? { status, answer } : actual, expected);
}

/** A name as the kit makes them, which no store has seen. */
export function newKey(): string {
  return `key:${randomKey()}${randomKey()}`;
}
