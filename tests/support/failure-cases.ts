// The operator's view of failing timers. These run on each store whose `take` goes by the `now` that it is given.
import { ChatKitError } from "@afford/chat-kit";
import { expect, it } from "#testing";
import { failing } from "../fixtures/bookings.ts";
import { DAY, plans } from "../fixtures/plans.ts";
import { refusal } from "./promises.ts";
import type { SiteKind } from "./sites.ts";

/** A site on which the `expire` of this many plans is parked, after its only attempt. */
export async function withParked(kind: SiteKind, count = 1, options = {}) {
  const made = await plans(kind, { moves: { expire: { retry: { attempts: 1 } } }, options });
  made.world.hooks.expire = failing(count);
  for (let id = 1; id <= count; id++) await made.call("create", { id: String(id), ends: 1 });
  await made.run();
  return made;
}

export function failureCases(kind: SiteKind) {
  it("shows one failure for each record and transition, with its first time and its last error", async () => {
    const { attemptsAt, call, failures, operate, run, world } = await plans(kind, {
      moves: { renew: { retry: { attempts: 3 } } },
    });
    world.hooks.expire = failing();
    world.hooks.renew = () => {
      throw new ChatKitError("CONFLICT", `Declined ${attemptsAt("renew").length} times`);
    };
    await call("create", { renews: 1, ends: 1 });
    await run(60_000);
    const [{ id }] = await failures({ state: "parked" });
    const { state, data } = await operate("get", { id });
    expect([state, data]).toEqual(["parked", {
      resource: "plan",
      record_id: "1",
      name: "renew",
      attempts: 3,
      first_at: expect.stringMatching(/^20.*Z$/),
      at: expect.stringMatching(/^20.*Z$/),
      code: "CONFLICT",
      message: "Declined 3 times",
    }]);
    expect(Date.parse(data.at) - Date.parse(data.first_at)).toBeGreaterThanOrEqual(3000);
    expect(await failures({ state: "retrying" })).toMatchObject([{ name: "expire" }]);
    expect(await failures()).toHaveLength(2);
  });

  it("neither shows nor stores the message of a thrown error", async () => {
    const { attemptsAt, failures, scheduler, world } = await withParked(kind);
    const shown = await failures();
    expect(shown).toMatchObject([{ code: "INTERNAL", error_id: attemptsAt("expire")[0].callId }]);
    expect(JSON.stringify([shown, await scheduler.read([...world.rowNames])])).not.toContain("provider");
    expect(world.errors[0]).toBe("the provider is down");
  });

  it("stores failures with no `operator`, and tells `onError` to set one", async () => {
    const { deploy, operate, world } = await withParked(kind, 1, { operator: undefined });
    expect((await refusal(operate("list"))).code).toBe("NOT_FOUND");
    const [{ id }] = await (await deploy()).failures();
    expect(world.errors[1]).toContain(
      `set \`operator\` on createKit, and call failure_retry with the id ${id}`,
    );
  });

  it("lists each failure once, page by page", async () => {
    const { operate } = await withParked(kind, 51);
    const first = await operate("list");
    const second = await operate("list", { cursor: first.next_cursor });
    expect([first.items.length, second.items.length, second.next_cursor ?? null]).toEqual([50, 1, null]);
    expect(new Set([...first.items, ...second.items].map(({ data }) => data.record_id)).size).toBe(51);
  });

  for (const [state, aheadMs] of Object.entries({ retrying: 0, parked: 9 * DAY })) {
    const failingCharge = async () => {
      const retry = { attempts: 2, delayMs: DAY, otherwise: "close" };
      const made = await plans(kind, { moves: { charge: { retry } } });
      made.world.hooks = { charge: failing(), close: failing() };
      await made.call("create").then(() => made.call("lapse")).then(() => made.run(aheadMs));
      return { ...made, id: (await made.failures({ state }))[0].id };
    };

    it(`starts the attempts of a ${state} timer again, now, with the same effectKey`, async () => {
      const { attemptsAt, failures, id, operate, run, world } = await failingCharge();
      expect(await operate("retry", { id })).toMatchObject({ state: "retrying", data: { attempts: 0 } });
      await run(0);
      expect(await failures()).toMatchObject([{ id, state: "retrying", attempts: 1 }]);
      world.hooks = {};
      expect([await run(2 * DAY), world.made.at(-1), await failures()]).toEqual([1, "charge 1", []]);
      expect(new Set(attemptsAt("charge").map(({ effectKey }) => effectKey)).size).toBe(1);
    });

    it(`dismisses a ${state} timer once that is confirmed, and runs no \`otherwise\``, async () => {
      const { confirmed, failures, id, operate, run, world } = await failingCharge();
      world.hooks = {};
      const asked = await refusal(operate("dismiss", { id }));
      expect([asked.code, asked.message]).toEqual([
        "CONFIRMATION_REQUIRED",
        expect.stringContaining("Give up charge of plan 1?"),
      ]);
      await confirmed("dismiss", { id });
      expect([await run(9 * DAY), await failures(), world.made]).toEqual([0, [], ["lapse 1"]]);
      for (const name of ["get", "retry"]) {
        expect((await refusal(operate(name, { id }))).code).toBe("NOT_FOUND");
      }
    });
  }

  it("retries and dismisses several failures in one call", async () => {
    const { confirmed, failures, operate, run, world } = await withParked(kind, 4);
    const parked = await failures();
    const ids = parked.map(({ id }) => id);
    await operate("retry_many", { ids: ids.slice(0, 2) });
    await confirmed("dismiss_many", { ids: ids.slice(2) });
    expect([await run(), await failures()]).toEqual([2, []]);
    expect(world.made.sort()).toEqual(
      parked.slice(0, 2).map(({ record_id }) => `expire ${record_id}`).sort(),
    );
  });
}
