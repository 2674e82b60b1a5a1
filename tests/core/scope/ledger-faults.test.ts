import { describe, expect, it } from "#testing";
import { createKit, initKit, memoryLedger } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { z } from "zod";
import { inVirtualTime, sleep } from "../../support/clock.ts";
import { expiringLedger, type Fault, withFaults } from "../../support/faulty-ledger.ts";
import { ADA, count, invoices, newWorld } from "../../fixtures/invoices.ts";
import { gate, refusal } from "../../support/promises.ts";
import { bearer, INFO } from "../../support/servers.ts";

const LEASE = 10_000;
const itInVirtualTime = (name: string, test: () => Promise<void>) => it(name, () => inVirtualTime(test));

/** Two instances on one ledger. Only the first has faults. */
function instances(faultOf: (method: string) => Fault | false | undefined = () => false) {
  const { ledger, sweep, held } = expiringLedger(LEASE);
  const world = newWorld();
  const [first, second] = [faultOf, () => false as const].map((faults) => {
    const { kit, errors } = invoices({ ctx: world, ledger: withFaults(ledger, faults) });
    const note = (idempotencyKey?: string, text?: string) =>
      kit.call("invoice_note", { id: "i2", text }, ADA, { idempotencyKey });
    return { note, errors: () => errors.map(({ error }) => String(error)) };
  });
  return { first, second, world, sweep, held };
}

/** A fault on one call of one method. */
function once(wanted: string, fault: Fault, nth = 1) {
  return (method: string) => method === wanted && --nth === 0 && fault;
}

describe("an outage that begins as execute returns", () => {
  for (const silent of [false, true]) {
    for (const length of [1500, 3 * LEASE]) {
      itInVirtualTime(`loses no answer: ${silent ? "silence" : "errors"} for ${length} ms`, async () => {
        let until = 0;
        const { first, second, world, sweep } = instances(() =>
          Date.now() < until && { dropped: "before", silent }
        );
        world.during = () => until = Date.now() + length;
        const began = Date.now();
        await first.note("k");
        expect(Date.now() - began).toBeLessThan(silent ? 2100 : 100);
        expect((await first.note("k")).replayed).toBe(true);

        await sleep(until - Date.now());
        sweep();
        await sleep(LEASE);
        expect([(await second.note("k")).replayed, count(world, "execute")]).toEqual([true, 1]);
      });
    }
  }

  for (const [name, serve] of Object.entries({ HTTP: createHttpFetchHandler, MCP: createMcpFetchHandler })) {
    it(`keeps close(), and a Worker, waiting until the answer is stored: ${name}`, async () => {
      const ledger = memoryLedger();
      const [events, retried] = [[] as string[], gate()];
      let [isDown, tries] = [true, 0];
      const { kit } = invoices({
        ledger: {
          ...ledger,
          complete(...args) {
            if (++tries === 5) retried.open();
            if (isDown) throw new Error("down");
            return (events.push("stored"), ledger.complete(...args));
          },
        },
      });
      const handler = serve(kit, INFO);
      const args = { id: "i2", idempotency_key: "k" };
      const rpc = {
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "invoice_pay", arguments: args },
      };
      const kept: Promise<unknown>[] = [];
      const request = new Request("http://localhost/api/kit/invoice_pay", {
        method: "POST",
        headers: { ...bearer("ada"), "content-type": "application/json" },
        body: JSON.stringify(name === "MCP" ? rpc : args),
      });
      expect(await (await handler(request, {}, { waitUntil: (work) => kept.push(work) })).text()).toContain(
        "paid",
      );
      const ends = [handler.close(), Promise.all(kept)].map((end) => end.then(() => events.push("ended")));
      await retried.opened;
      isDown = false;
      await Promise.all(ends);
      expect(events).toEqual(["stored", "ended", "ended"]);
    });
  }
});

describe("one connection that goes silent", () => {
  for (const dropped of ["before", "after"] as const) {
    for (const method of ["acquire", "renew", "complete", "release"]) {
      itInVirtualTime(`costs no lease and no answer, ${dropped} ${method} acts`, async () => {
        // The first `complete` stores the effectKey.
        const fault = once(method, { dropped, silent: true }, method === "complete" ? 2 : 1);
        const { first, second, world, held } = instances(fault);
        world.during = () => sleep(1.5 * LEASE);
        const began = Date.now();
        const payment = first.note("k");
        await sleep(1.2 * LEASE);
        const twin = second.note("k");
        await payment;
        expect(Date.now() - began).toBeLessThan(1.75 * LEASE);
        expect([(await twin).replayed, count(world, "execute"), first.errors()]).toEqual([true, 1, []]);
        await sleep(LEASE / 4);
        expect(held()).toEqual([]);
      });
    }
  }
});

describe("a lease", () => {
  itInVirtualTime("that is lost is reported, once for each entry", async () => {
    const { first, world } = instances((method) => method === "renew" && { dropped: "before", silent: true });
    world.during = () => sleep(1.5 * LEASE);
    await first.note("k");
    expect(first.errors()).toEqual([
      "Error: The lease on an idempotency key was lost: it could not be renewed in time",
      "Error: The lease on a record's lock was lost: it could not be renewed in time",
    ]);
  });

  itInVirtualTime("is kept on a pool in which every statement waits a third of a lease", async () => {
    const { first, world } = instances(() => ({ delayBefore: LEASE / 3 }));
    world.during = () => sleep(2 * LEASE);
    expect([(await first.note()).version, first.errors()]).toEqual([2, []]);
  });
});

describe("the effectKey under one idempotency key", () => {
  itInVirtualTime("is the first attempt's, on any instance and after other writes", async () => {
    const { first, second, world } = instances();
    const keys: string[] = [];
    world.during = ({ effectKey }) => keys.push(effectKey) <= 2 && Promise.reject(new Error("after paying"));
    await refusal(first.note("A"));
    await refusal(first.note("a new key"));
    await first.note("B", "another");
    await second.note("A");
    await second.note("C");
    const [attempt, withNewKey, , retry, nextMove] = keys;
    expect([withNewKey, retry]).toEqual([attempt, attempt]);
    expect(new Set(keys).size).toBe(3);
    expect(nextMove).not.toBe(attempt);
  });

  it("is the first attempt's in the default ledger, and another for other arguments", async () => {
    const { kit, world } = invoices();
    const keys: string[] = [];
    world.during = ({ effectKey }) => (keys.push(effectKey), Promise.reject(new Error("after paying")));
    for (const text of ["a", "b", "a", "b"]) {
      await refusal(kit.call("invoice_note", { id: "i2", text }, ADA, { idempotencyKey: "A" }));
      world.rows.get("i2")!.version++;
    }
    expect(keys.slice(2)).toEqual(keys.slice(0, 2));
    expect(keys[0]).not.toBe(keys[1]);
  });

  itInVirtualTime("is known before execute, or the write is refused and not charged", async () => {
    const { first, world } = instances(once("readCounters", { dropped: "before" }));
    expect((await refusal(first.note("A"))).kind).toBe("ledger");
    expect(world.log).toEqual(["load", "assert", "settle false false"]);
    expect((await first.note("A")).version).toBe(2);
  });
});

describe("a record that one instance keeps busy", () => {
  for (const [clients, holdMs] of [[2, 300], [1, 300], [5, 20]]) {
    itInVirtualTime(
      `comes to a waiter elsewhere within a second: ${clients} looping ${holdMs} ms`,
      async () => {
        const { first, second, world } = instances();
        world.during = () => sleep(holdMs);
        let looping = true;
        const loops = Array.from({ length: clients }, async () => {
          while (looping) await first.note();
        });
        for (let call = 0; call < 10; call++) {
          await sleep(170);
          const began = Date.now();
          await second.note();
          expect(Date.now() - began - holdMs).toBeLessThan(1000);
        }
        looping = false;
        await Promise.all(loops);
      },
    );
  }
});

describe("writes that lock several records on two instances", () => {
  itInVirtualTime("never deadlock", async () => {
    const { ledger } = expiringLedger(LEASE);
    const record = { state: "open" as const, view: {} };
    const account = initKit<null, string>().defineResource({
      name: "account",
      states: ["open"],
      view: z.object({}),
      load: () => record,
      transitions: {
        send: {
          from: "open",
          title: "Send",
          input: z.object({ to: z.string() }),
          locks: ({ to }) => [{ resource: "account", id: to }],
          execute: () => sleep(5).then(() => record),
        },
      },
    });
    const kits = [0, 1].map(() =>
      createKit({
        resources: [account],
        ctx: null,
        principal: () => "me",
        ledger: withFaults(ledger, () => false),
      })
    );
    const pairs = [..."abcde"].flatMap((id) => [..."abcde".replace(id, "")].map((to) => ({ id, to })));
    const outcomes = await Promise.allSettled(
      kits.flatMap((kit, index) =>
        (index ? pairs.toReversed() : pairs).map((pair) => kit.call("account_send", pair))
      ),
    );
    expect(outcomes.filter(({ status }) => status === "rejected")).toEqual([]);
  });
});
