// Stand-ins for the outside services of a product, which fail when a step says so.
import { clip } from "../../base/text.ts";
import { toJson } from "../../base/json.ts";

/** A service outside the product, such as a bank. It acts once for each key, and sometimes fails. */
export interface SimulatedService<Payload = unknown> {
  /** Asks it to act. If this rejects, it may have acted all the same. */
  send(key: string, payload: Payload): Promise<void>;
  /** What it has done, in order. */
  readonly effects: readonly { key: string; payload: Payload }[];
}

/** How a service fails during one step. */
export interface Outage {
  service: string;
  /** Whether it fails before it has acted, or after. */
  when: "before" | "after";
  /** How many requests succeed first, and how many fail. */
  spares: number;
  fails: number;
}

/** The services of one run. */
export class Services {
  /** Whether one has failed since the step began. */
  hasFailed = false;
  readonly #byName = new Map<string, SimulatedService>();
  /** Keys are long and may be random, so a report numbers them. */
  readonly #keyNumbers = new Map<string, number>();
  readonly #tell: (sentence: string) => void;
  #outage: Outage | undefined;
  #requests = 0;

  constructor(tell: (sentence: string) => void) {
    this.#tell = tell;
  }

  beginStep(outage: Outage | undefined): void {
    [this.#outage, this.#requests, this.hasFailed] = [outage, 0, false];
  }

  named(name: string): SimulatedService {
    if (!this.#byName.has(name)) this.#byName.set(name, this.#create(name));
    return this.#byName.get(name)!;
  }

  names(): string[] {
    return [...this.#byName.keys()];
  }

  #nextFault(name: string): Outage["when"] | undefined {
    if (this.#outage?.service !== name) return undefined;
    const place = this.#requests++ - this.#outage.spares;
    return place >= 0 && place < this.#outage.fails ? this.#outage.when : undefined;
  }

  #create(name: string): SimulatedService {
    const effects: { key: string; payload: unknown }[] = [];
    const send = async (key: string, payload: unknown): Promise<void> => {
      if (typeof key !== "string" || !key) {
        throw new TypeError(`Cannot send to ${name}: the first argument is a key, such as effectKey`);
      }
      // Calls that race get their turn here, as they would while a request is on its way.
      for (let turn = 0; turn < 50; turn++) await undefined;
      const fault = this.#nextFault(name);
      const isRepeat = effects.some((effect) => effect.key === key);
      if (fault !== "before" && !isRepeat) effects.push({ key, payload: structuredClone(payload) });

      if (!this.#keyNumbers.has(key)) this.#keyNumbers.set(key, this.#keyNumbers.size + 1);
      const request = `${clip(JSON.stringify(toJson(payload)) ?? "a request", 200)} under key ${
        this.#keyNumbers.get(key)
      }`;
      const deed = fault === "before"
        ? "fails before it acts on"
        : isRepeat
        ? "ignores the repeat of"
        : "acts on";
      this.#tell(`${name} ${deed} ${request}${fault === "after" ? ", and then times out" : ""}.`);
      if (!fault) return;
      this.hasFailed = true;
      throw new Error(`${name} did not answer`);
    };
    return { send, effects };
  }
}
