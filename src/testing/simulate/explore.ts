// Chooses the steps of a run, one at a time, from what the product offers.
import type { CapabilityInfo } from "../../contract/kit.ts";
import type { Action, Envelope } from "../../contract/wire.ts";
import { inputFor } from "./inputs.ts";
import type { SimulateOptions } from "./options.ts";
import { oneOf, type Random, weighted } from "./random.ts";
import type { Run } from "./run.ts";
import type { Outage } from "./services.ts";
import type { PlannedCall, Step } from "./steps.ts";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const SHORT_WAITS = [0, 0, 2 * SECOND, MINUTE];
const LONG_WAITS = [20 * MINUTE, 2 * HOUR, DAY, 8 * DAY, 31 * DAY, 366 * DAY];

/** Plays up to `count` steps, and returns them. Reading a record to see its next actions is a step that is not counted. */
export async function explore(
  run: Run,
  options: SimulateOptions,
  random: Random,
  count: number,
): Promise<Step[]> {
  const explorer = new Explorer(run, options, random);
  for (let made = 0; made < count && !run.failure; made++) await explorer.takeStep();
  return explorer.steps;
}

/** Whether a run may call a capability. A wait would take real time, and an operator could give work up. */
export function isExplored({ kind, resource }: CapabilityInfo, run: Run): boolean {
  return kind !== "wait" && !(resource === "failure" && run.runtime.hooks.operator);
}

/** A record, as one caller sees it. */
interface Seen {
  caller: number;
  data: unknown;
  actions: Action[];
}

const isStart = ({ kind }: CapabilityInfo): boolean => kind === "create" || kind === "stateless";

class Explorer {
  readonly steps: Step[] = [];
  readonly #run: Run;
  readonly #options: SimulateOptions;
  readonly #random: Random;
  // Each run has habits of its own, so that some go deep where others go wide, and some are calm and others not.
  readonly #weights = new Map<string, number>();
  readonly #habits: { races: number; outages: number; waits: number[] };
  /** The writes that have been offered so far, and those that have been sent. */
  readonly #offered: PlannedCall[] = [];
  readonly #sent: PlannedCall[] = [];
  #keys = 0;

  constructor(run: Run, options: SimulateOptions, random: Random) {
    [this.#run, this.#options, this.#random] = [run, options, random];
    for (const { name, read_only } of run.kit.list()) {
      this.#weights.set(name, read_only ? 0.1 : oneOf(random, [0.2, 1, 1, 4]));
    }
    this.#habits = {
      races: oneOf(random, [1, 3, 12]),
      outages: oneOf(random, [0.15, 0.4, 0.7]),
      waits: oneOf(random, [SHORT_WAITS, [...SHORT_WAITS, ...LONG_WAITS]]),
    };
  }

  async takeStep(): Promise<void> {
    const [random, { races, outages, waits }, { runtime, services, kit }] = [
      this.#random,
      this.#habits,
      this.#run,
    ];
    // What follows a failed request matters most, and that is a retry or the passing of time.
    const afterOutage = services.hasFailed ? 4 : 1;
    const choices: [number, () => Promise<PlannedCall[]> | PlannedCall[] | undefined][] = [
      [12, () => this.#follow(1)],
      [2, () => this.#anyCall((info) => isStart(info) || info.kind === "list")],
      [races, () => this.#race()],
      [1, () => this.#anyCall(({ read_only }) => !read_only)],
      [1, () => this.#again(this.#offered, { caller: this.#anyCaller(), key: ++this.#keys })],
      [afterOutage, () => this.#again(this.#sent, random() < 0.5 ? {} : { key: ++this.#keys })],
      [afterOutage * (runtime.needsWorker ? 3 : 0.3), () => undefined],
    ];
    let calls = await weighted(random, choices, ([weight]) => weight)![1]();
    if (calls?.length === 0) calls = this.#anyCall(isStart);
    if (this.#run.failure) return;

    const racesTimers = runtime.needsWorker && random() < 0.1;
    const waitMs = !calls || racesTimers ? oneOf(random, waits) : undefined;
    this.#sent.push(...calls?.filter(({ capability }) => !kit.get(capability)!.read_only) ?? []);
    await this.#play({ calls: calls ?? [], waitMs, outage: random() < outages ? this.#outage() : undefined });
  }

  #play(step: Omit<Step, "number">): ReturnType<Run["play"]> {
    this.steps.push({ ...step, number: this.steps.length + 1 });
    return this.#run.play(this.steps.at(-1)!);
  }

  #outage(): Outage {
    const choose = <T>(...choices: T[]): T => oneOf(this.#random, choices);
    return {
      service: choose(...this.#run.services.names()),
      when: choose("before", "after", "after"),
      spares: choose(0, 0, 0, 1),
      fails: choose(1, 1, Infinity),
    };
  }

  #anyCaller(): number {
    return Math.floor(this.#random() * this.#options.callers.length);
  }

  /** An id of a resource, and most often that of a record which was written lately. */
  #someId(resource: string): string | undefined {
    const ids = this.#run.records.ids(resource);
    return ids.at(-1 - Math.floor(this.#random() ** 3 * ids.length));
  }

  /** Has one caller after another read a record, until one is offered a write. Now and then a read will do. */
  async #look(resource: string, id: string): Promise<Seen | undefined> {
    const [{ kit, visible }, first] = [this.#run, this.#anyCaller()];
    const get = kit.get(`${resource}_get`);
    for (let turn = 0; get && turn < visible.length && !this.#run.failure; turn++) {
      const caller = (first + turn) % visible.length;
      const [record] = await this.#play({
        calls: [this.#plan(caller, get, { id })],
      }) as (Envelope | undefined)[];
      const actions = record?.allowed_next_actions.filter(({ capability }) =>
        isExplored(kit.get(capability)!, this.#run)
      );
      if (!actions?.length) continue;
      const seen = { caller, data: record!.data, actions };
      const writes = actions.filter(({ capability }) => !kit.get(capability)!.read_only);
      this.#offered.push(...writes.map((action) => this.#planAction(seen, action)));
      if (writes.length || this.#random() < 0.05) return seen;
    }
  }

  /** Plans some of the next actions of one record. */
  async #follow(count: number): Promise<PlannedCall[]> {
    const { kit, records } = this.#run;
    const weightOf = (resource: string): number =>
      kit.list().filter((info) => info.resource === resource && info.kind === "transition").length + 0.5;
    const resource = weighted(this.#random, records.resources(), weightOf);
    const seen = resource && await this.#look(resource, this.#someId(resource)!);
    if (!seen) return [];
    const choose = (): Action =>
      weighted(this.#random, seen.actions, ({ capability }) => this.#weights.get(capability)!)!;
    return Array.from({ length: count }, () => this.#planAction(seen, choose()));
  }

  /** Two or three calls at once: on one record or on several, or one call twice. */
  async #race(): Promise<PlannedCall[]> {
    const kind = oneOf(this.#random, ["one record", "others too", "others too", "twice", "starts"]);
    if (kind === "one record") return await this.#follow(oneOf(this.#random, [2, 3]));
    const [call] = kind === "starts" ? this.#anyCall(isStart) : await this.#follow(1);
    if (!call) return [];
    if (kind !== "others too") return [call, this.#random() < 0.3 ? call : { ...call, key: ++this.#keys }];

    // One transition on several records is the likeliest to share something that no lock covers.
    const { records, kit } = this.#run;
    const [{ resource }, own, calls] = [kit.get(call.capability)!, records.withIds(call.args)!.id, [call]];
    for (const id of records.ids(resource).filter((id) => id !== own).slice(-2)) {
      const seen = await this.#look(resource, id);
      const action = seen?.actions.find(({ capability }) => capability === call.capability);
      if (action) calls.push(this.#planAction(seen!, action));
    }
    return calls;
  }

  /** A call that nobody has offered. */
  #anyCall(isWanted: (info: CapabilityInfo) => boolean): PlannedCall[] {
    const caller = this.#anyCaller();
    const infos = this.#run.visible[caller].filter((info) => isWanted(info) && isExplored(info, this.#run));
    const info = weighted(this.#random, infos, ({ name }) => this.#weights.get(name) ?? 1);
    if (!info) return [];
    const [id, other] = [this.#someId(info.resource), this.#someId(info.resource)];
    if (info.kind === "transition" || info.kind === "bulk") {
      return id ? [this.#plan(caller, info, info.kind === "bulk" ? { ids: [id, other] } : { id })] : [];
    }
    return [this.#plan(caller, info, {})];
  }

  #again(calls: PlannedCall[], changes: Partial<PlannedCall>): PlannedCall[] {
    const call = calls.at(-1 - Math.floor(this.#random() ** 2 * calls.length));
    return call ? [{ ...call, ...changes }] : [];
  }

  /** An old `if_version` would only have the kit refuse the call before any code of the product ran. */
  #planAction({ caller, data }: Seen, { capability, args: { if_version: _, ...args } }: Action): PlannedCall {
    const [info, bulk] = [this.#run.kit.get(capability)!, this.#run.kit.get(`${capability}_many`)];
    return bulk?.kind === "bulk" && this.#random() < 0.3
      ? this.#plan(caller, bulk, { ids: [args.id, this.#someId(info.resource)] }, data)
      : this.#plan(caller, info, args, data);
  }

  #plan(caller: number, info: CapabilityInfo, given: Action["args"], data?: unknown): PlannedCall {
    const [{ records, clock }, random] = [this.#run, this.#random];
    const ids = (resource: string): string[] => records.ids(resource);
    // A bulk call takes the input of its transition.
    const own = this.#options.inputs?.[info.name] ??
      (info.kind === "bulk" ? this.#options.inputs?.[info.name.replace(/_many$/, "")] : undefined);
    const input = own
      ? own(random, { ids })
      : info.examples?.length && random() < 0.5
      ? oneOf(random, info.examples)
      : inputFor({ random, info, ids, data, now: clock.now() });
    return {
      caller,
      capability: info.name,
      args: records.withLabels({ ...input, ...given }, info),
      key: ++this.#keys,
    };
  }
}
