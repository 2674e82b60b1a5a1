/**
 * Makes a missing `await` fail at start-up. A promise spreads as no options at all, and the kit would then keep
 * everything in memory. This one spreads as a `ledger` that `createKit` refuses.
 */
export function mustAwait<Stores>(opening: Promise<Stores>): Promise<Stores> {
  return Object.assign(opening, { ledger: opening });
}
