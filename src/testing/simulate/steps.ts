// The steps of a run, in a form that can be played again on a fresh product, with some of them left out.
import { isObject } from "../../base/objects.ts";
import type { CapabilityInfo } from "../../contract/kit.ts";
import type { Outage } from "./services.ts";

type Args = Record<string, unknown>;

/** One call, by the caller at this index. */
export interface PlannedCall {
  caller: number;
  capability: string;
  /** Its ids are labels. */
  args: Args;
  /** Calls with the same number have the same idempotency key. */
  key: number;
}

/** Calls that are made at the same time, and the time that passes meanwhile. */
export interface Step {
  /** Its place in the run that chose it. */
  number: number;
  calls: PlannedCall[];
  /** With this, the timers run that are due by then. */
  waitMs?: number;
  outage?: Outage;
}

/** Stands for an id, which may be random, by the step in which its record appeared. */
class Label {
  readonly name: string;
  readonly isNumber: boolean;

  constructor(name: string, isNumber: boolean) {
    [this.name, this.isNumber] = [name, isNumber];
  }
}

/** The records that a run has met. */
export class Records {
  /** For each resource, the name of the label of each id. The record that was written last comes last. */
  readonly #names = new Map<string, Map<string, string>>();
  readonly #ids = new Map<string, string>();

  ids(resource: string): string[] {
    return [...this.#names.get(resource)?.keys() ?? []];
  }

  resources(): string[] {
    return [...this.#names.keys()];
  }

  /** Notes a record that a step has read, written or created. */
  meet(step: number, resource: string, id: string, how: "read" | "written" | "created"): void {
    const names = this.#names.get(resource) ?? new Map<string, string>();
    this.#names.set(resource, names);
    let name = how === "created" ? undefined : names.get(id);
    if (how !== "read") names.delete(id);
    for (let count = 0; name === undefined; count++) {
      if (!this.#ids.has(`${step} ${resource} ${count}`)) name = `${step} ${resource} ${count}`;
    }
    names.set(id, name);
    this.#ids.set(name, id);
  }

  /** Arguments with a label in place of each id. */
  withLabels(args: Args, { resource, fields, kind }: CapabilityInfo): Args {
    return mapValues(args, [], (value, path) => {
      const isTarget = (path === "id" || path === "ids") && kind !== "create";
      const named = isTarget ? resource : fields?.[path]?.references;
      // An author's `inputs` may put an id in any field of text.
      const owners = named ? [named] : typeof value === "string" ? this.resources() : [];
      const name = owners.map((owner) => this.#names.get(owner)?.get(String(value))).find(Boolean);
      return name ? new Label(name, typeof value === "number") : value;
    }) as Args;
  }

  /** Arguments with an id in place of each label. Undefined if one of the records has not appeared. */
  withIds(args: Args): Args | undefined {
    let isWhole = true;
    const resolved = mapValues(args, [], (value) => {
      if (!(value instanceof Label)) return value;
      const id = this.#ids.get(value.name);
      isWhole &&= id !== undefined;
      return value.isNumber ? Number(id) : id;
    });
    return isWhole ? resolved as Args : undefined;
  }
}

/** Copies plain data, and changes each other value. A path has no indexes, as that of a field's hint has none. */
function mapValues(
  value: unknown,
  path: string[],
  change: (value: unknown, path: string) => unknown,
): unknown {
  if (Array.isArray(value)) return value.map((item) => mapValues(item, path, change));
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) {
    return change(value, path.join("."));
  }
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name, mapValues(field, [...path, name], change)]),
  );
}
