import { LedgerFullError } from "./ledger.ts";

/** An amount of room in a table. */
export interface Room {
  keys: number;
  characters: number;
}

/** Text values that expire, within limits. No owner may take more than half of the room. */
export class MemoryTable {
  readonly #limit: Room;
  /** In order of storing, which for one lifetime is the order of expiry. */
  readonly #entries = new Map<string, { value: string; expires: number; owner?: string }>();
  readonly #owners = new Map<string, Room>();
  readonly #used: Room = { keys: 0, characters: 0 };

  constructor(limit: Room) {
    this.#limit = limit;
  }

  /** The value under a name, unless it has expired. */
  get(name: string): string | undefined {
    for (const oldest of this.#entries.keys()) if (!this.#dropIfExpired(oldest)) break;
    this.#dropIfExpired(name);
    return this.#entries.get(name)?.value;
  }

  /** Takes room for one more key, or throws if there is none. */
  reserve(owner: string | undefined): void {
    const [used, limit] = [this.#used, this.#limit];
    const own = owner === undefined ? undefined : this.#owners.get(owner);
    const advice = "raise its limits, or use a SQL ledger";
    if (own && (own.keys > limit.keys / 2 || own.characters >= limit.characters / 2)) {
      throw new LedgerFullError(`One caller has used their half of the memory ledger: ${advice}`);
    }
    if (used.keys >= limit.keys || used.characters >= limit.characters) {
      throw new LedgerFullError(`The memory ledger is full: ${advice}`);
    }
    this.#count(owner, 1, 0);
  }

  /** Gives back room that was reserved and not used. */
  cancel(owner: string | undefined): void {
    this.#count(owner, -1, 0);
  }

  /** Stores a value in room that was reserved. */
  set(name: string, value: string, ttlMs: number, owner: string | undefined): void {
    this.#entries.set(name, { value, expires: Date.now() + ttlMs, owner });
    this.#count(owner, 0, value.length);
  }

  #dropIfExpired(name: string): boolean {
    const entry = this.#entries.get(name);
    if (!entry || entry.expires > Date.now()) return false;
    this.#count(entry.owner, -1, -entry.value.length);
    return this.#entries.delete(name);
  }

  #count(owner: string | undefined, keys: number, characters: number): void {
    this.#used.keys += keys;
    if (owner === undefined) return void (this.#used.characters += characters);

    const own = this.#owners.get(owner) ?? { keys: 0, characters: 0 };
    // Writes that run together can pass the share, since an answer's size is known last. That excess must
    // not take the others' room.
    const share = this.#limit.characters / 2;
    this.#used.characters += Math.min(own.characters + characters, share) - Math.min(own.characters, share);
    own.keys += keys;
    own.characters += characters;
    if (own.keys) this.#owners.set(owner, own);
    else this.#owners.delete(owner);
  }
}
