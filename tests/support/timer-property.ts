// Random writes, failures and deaths on two versions of one product. It runs in virtual time.
import { ChatKitError } from "@afford/chat-kit";
import { expect, it } from "#testing";
import { DAY, plans } from "../fixtures/plans.ts";
import { inVirtualTime, sleep } from "./clock.ts";
import { COLLECTING } from "./deploy-cases.ts";
import { seeded } from "./random.ts";
import type { SiteKind } from "./sites.ts";

const IDS = ["1", "2", "3"];
const STEPS = 60;
const states = ["active", "past_due"];
const retry = { attempts: 2 };
const moves = { renew: { retry }, close: { to: "active" }, remove: { from: states }, reopen: null };

/** The new version has renamed one timed transition, and added another. */
const OLD = { moves: { ...moves, expire: null }, resource: { states } };
const NEW = {
  moves: { ...moves, ...COLLECTING.moves, expire: { from: states, to: undefined, retry } },
  resource: { states, ...COLLECTING.resource },
};

export function timerProperty(kind: SiteKind, { seeds }: { seeds: number }) {
  it("runs each due transition once or parks it, whatever fails or dies", async () => {
    for (let seed = 1; seed <= seeds; seed++) await inVirtualTime(() => play(kind, seed));
  });
}

async function play(kind: SiteKind, seed: number) {
  const random = seeded(seed);
  const { world, deploy, ...latest } = await plans(kind, NEW);
  const servers = [latest, await deploy(OLD)];
  const { rows, scheduler } = latest;
  /** Each time is given out once, so it names one piece of work. */
  let serial = 0;
  const someTime = () => Math.floor(Date.now() / 1000 + random.pick([-60, 0, 2, 30, 3600])) * 1000 + ++serial;

  let [callsLeft, failureRate] = [Infinity, 0.3];
  function stopIfDead() {
    if (callsLeft < 0) throw new Error("The process has died");
  }
  // A process dies just before a call of the scheduler, or just after it.
  world.around = async (_, proceed) => {
    callsLeft--;
    stopIfDead();
    const answer = await proceed();
    callsLeft--;
    stopIfDead();
    return answer;
  };
  function work() {
    stopIfDead();
    if (random.chance(failureRate)) throw new Error("The provider is down");
  }
  const notDue: string[] = [];
  /** Does the work that a field asks for, and records that in the plan, so that a rollback undoes both. */
  const settle = (field: string) => ({ current: { view } }) => {
    work();
    if (!(view[field] && view[field] <= Date.now())) notDue.push(field);
    return { view: { [field]: null, note: `${view.note ?? ""} ${view[field]}` } };
  };
  world.hooks = { renew: settle("renews"), expire: settle("ends"), charge: work, collect: work, close: work };

  async function write(server, id: string) {
    if (!await rows.get("plan", id)) return server.call("create", { id, renews: someTime() });
    // Only the new version knows that `ends` sets a timer.
    const field = server === latest ? random.pick(["renews", "ends"]) : "renews";
    const name = random.pick(["edit", "edit", "edit", "edit", "lapse", "remove"]);
    return server.call(
      name,
      name === "edit" ? { id, [field]: random.chance(0.1) ? null : someTime() } : { id },
    );
  }

  /** A process that dies may leave a wake-up that it had replaced. That one fires, and finds nothing to do. */
  const leftBehind = new Set<string>();
  for (let step = 0; step < STEPS; step++) {
    const server = random.pick(servers);
    callsLeft = random.chance(0.3) ? random.int(14) : Infinity;
    await random.pick([
      () => write(server, random.pick(IDS)),
      () => write(server, random.pick(IDS)),
      () => write(server, random.pick(IDS)),
      () => server.run(0),
      () => server.run(0),
      () => sleep(random.pick([1000, 20_000])),
      () => scheduler.take(1, Date.now(), []),
    ])().catch((error) => {
      if (callsLeft >= 0 && !(ChatKitError.is(error) && error.code === "ILLEGAL_TRANSITION")) throw error;
    });
    if (callsLeft < 0) { for (const id of world.wakeUps.keys()) leftBehind.add(id); }
    const woken = [...world.wakeUps.values()].filter(({ id }) => !leftBehind.has(id))
      .map(({ data }) => JSON.parse(data).row);
    expect({ seed, step, woken }).toEqual({ seed, step, woken: [...new Set(woken)] });
  }

  [callsLeft, failureRate] = [Infinity, 0];
  await sleep(DAY).then(() => latest.run(DAY));
  expect({ seed, notDue }).toEqual({ seed, notDue: [] });
  const failures = await latest.failures();
  for (const { id, state, view } of await rows.all("plan")) {
    const done = view.note?.trim().split(" ") ?? [];
    const owed = Object.entries({
      renew: state === "active" && view.renews,
      expire: view.ends,
      collect: state === "past_due",
    }).flatMap(([name, isOwed]) => isOwed ? name : []);
    const parked = failures.filter(({ record_id }) => record_id === id).map(({ name }) => name);
    expect({ seed, id, done, owed: owed.sort() }).toEqual({
      seed,
      id,
      done: [...new Set(done)],
      owed: parked.sort(),
    });
  }
  expect({ seed, retrying: failures.filter(({ state }) => state !== "parked") }).toEqual({
    seed,
    retrying: [],
  });
  expect({ seed, left: await scheduler.take(100, Date.now() + 9 * DAY, []) }).toEqual({ seed, left: [] });
}
