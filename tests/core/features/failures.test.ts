import { runTimers } from "@afford/chat-kit/testing";
import { describe, expect, it } from "#testing";
import { bookings, failing, withoutWorker } from "../../fixtures/bookings.ts";
import { withParked } from "../../support/failure-cases.ts";
import { refusal } from "../../support/promises.ts";
import { memorySites } from "../../support/sites.ts";
import { SURFACES } from "../../support/surfaces.ts";

const IN_MEMORY = memorySites("none");
const NAMES = ["dismiss", "dismiss_many", "get", "list", "retry", "retry_many"].map((name) =>
  `failure_${name}`
);

describe("the resource `failure`", () => {
  for (const [where, open] of Object.entries(SURFACES)) {
    it(`serves operators, and nobody else: ${where}`, async () => {
      const { failures, kit, run } = await withParked(IN_MEMORY, 2);
      const [{ id }, other] = await failures();
      const { call, close } = await open(withoutWorker(kit));
      try {
        for (const name of NAMES) {
          const args = name.endsWith("many") ? { ids: [id] } : name.endsWith("list") ? {} : { id };
          const { body } = await call(name, args, "ada");
          expect([name, body.error?.code]).toEqual([name, "FORBIDDEN"]);
        }
        const { body: page } = await call("failure_list", { state: "parked" }, "olga");
        expect(page.items.map(({ id }) => id)).toEqual([id, other.id]);
        expect((await call("failure_retry", { id }, "olga")).body.state).toBe("retrying");
        const { body: { error } } = await call("failure_dismiss", { id: other.id }, "olga");
        await call("failure_dismiss", error.allowed_next_actions[0].args, "olga");
      } finally {
        await close();
      }
      expect([await run(), await failures()]).toEqual([1, []]);
    });
  }

  it("is listed for operators only, and warns that a service may have forgotten a key", async () => {
    const { kit } = await withParked(IN_MEMORY);
    const namesFor = async (token: string) =>
      (await kit.listFor({ token })).map(({ name }) => name).filter((name) => name.startsWith("failure_"))
        .sort();
    expect([await namesFor("olga"), await namesFor("ada")]).toEqual([NAMES, []]);
    expect(kit.get("failure_retry").description).toMatch(/may have forgotten.*`first_at`/);
  });

  it("lets nobody in if `operator` is async", async () => {
    const { operate } = await withParked(IN_MEMORY, 1, { operator: () => Promise.resolve(false) });
    expect((await refusal(operate("list"))).code).toBe("INTERNAL");
  });

  it("refuses a wrong state, cursor or id", async () => {
    const { operate } = await withParked(IN_MEMORY);
    for (const args of [{ state: "done" }, { cursor: "next" }]) {
      expect((await refusal(operate("list", args))).code).toBe("INVALID_INPUT");
    }
    for (const id of ["1", "0".repeat(64)]) {
      expect((await refusal(operate("get", { id }))).code).toBe("NOT_FOUND");
    }
  });

  it("shows every tenant's failures, and retries each in its own tenant", async () => {
    const { as, kit, world } = bookings({
      options: { tenant: ({ tenant }) => tenant, operator: ({ id }) => id === "hq/olga" },
    });
    const operate = (name: string, args = {}) => kit.call(`failure_${name}`, args, { token: "hq/olga" });
    world.hooks.expire = failing(2);
    for (const token of ["acme/ada", "zen/bob"]) await as(token)("create", { expires: 1 });
    await runTimers(kit);
    const { items } = await operate("list");
    expect(items.map(({ data }) => data.tenant).sort()).toEqual(["acme", "zen"]);
    await operate("retry", { id: items.find(({ data }) => data.tenant === "zen").id });
    await runTimers(kit);
    expect(world.made).toEqual(["expire zen/b1"]);
  });
});
