import { describe, expect, it } from "#testing";
import { ChatKitError } from "@afford/chat-kit";
import { createEnvelopeStore } from "@afford/chat-kit/app";
import { createCustomers } from "../../fixtures/customers.ts";
import { inVirtualTime, sleep } from "../../support/clock.ts";

const C1 = { id: "c1" };
const LOST = new ChatKitError("INTERNAL", "No answer", { details: { outcome: "unknown" } });

/** Runs a test in virtual time, with a store that shows what a read gives. */
function showing(capability: string, args: object, test) {
  return () =>
    inVirtualTime(async () => {
      const { kit } = createCustomers();
      const network = { isDown: false, calls: [], waits: 0 };
      const store = createEnvelopeStore({
        list: kit.list,
        async call(name, args, _auth, options) {
          network.calls.push(name);
          if (network.isDown) throw LOST;
          if (name.endsWith("_wait")) network.waits++;
          return await kit.call(name, args, undefined, options).finally(() =>
            name.endsWith("_wait") && network.waits--
          );
        },
      });
      const now = store.getSnapshot;
      const press = (title: string) =>
        store.act(now().envelope.allowed_next_actions.find((action) => action.title === title));
      await store.act({ capability, title: "", args });
      await test({ kit, store, now, press, network }).finally(store.close);
    });
}

const close = (kit) =>
  kit.call("customer_close", C1).catch(({ allowed_next_actions: [{ args }] }) =>
    kit.call("customer_close", args)
  );

describe("a card's store stays fresh:", () => {
  it(
    "it follows a live record with one wait at a time, until it is closed",
    showing("customer_get", C1, async ({ kit, store, now, network }) => {
      await sleep(60_000);
      await kit.call("customer_edit", { ...C1, name: "New" });
      await sleep(1000);
      expect([now().envelope.data.name, network.waits, now().status]).toEqual(["New", 1, "ready"]);
      expect(network.calls.length).toBeLessThan(8);
      store.close();
      await sleep(1);
      expect(network.waits).toBe(0);
    }),
  );

  it(
    "it shows failing waits, slows down, and recovers",
    showing("customer_get", C1, async ({ kit, now, network }) => {
      network.isDown = true;
      await sleep(120_000);
      expect([now().refreshError.code, now().refreshError.details, now().error]).toEqual([
        "INTERNAL",
        {},
        undefined,
      ]);
      expect(network.calls.length).toBeLessThan(15);
      network.isDown = false;
      await close(kit);
      await sleep(60_000);
      expect([now().refreshError, now().envelope.state]).toEqual([undefined, "closed"]);
    }),
  );

  it(
    "it marks a record that is gone, and stops asking",
    showing("customer_get", C1, async ({ kit, now, network }) => {
      await close(kit);
      await kit.call("customer_erase", C1);
      await sleep(30_000);
      expect(now()).toMatchObject({
        refreshError: { code: "NOT_FOUND" },
        envelope: { removed: true, allowed_next_actions: [], data: { name: "Ada Ltd" } },
      });
      const calls = network.calls.length;
      await sleep(120_000);
      expect(network.calls.length).toBe(calls);
    }),
  );

  it(
    "it drops a question once its record has changed",
    showing("customer_get", C1, async ({ kit, now, press }) => {
      await press("Close");
      await sleep(60_000);
      expect(now().error.code).toBe("CONFIRMATION_REQUIRED");
      await kit.call("customer_edit", { ...C1, name: "New" });
      await sleep(1000);
      expect(now().error).toMatchObject({ code: "CONFLICT", kind: "stale_version" });
    }),
  );

  it(
    "it reads all of a list's pages again, and keeps them if that fails",
    showing("order_list", {}, async ({ kit, store, now, press, network }) => {
      await press("Next page");
      await kit.call("order_ship", { id: "o44" });
      await store.refresh();
      network.isDown = true;
      await store.refresh();
      const { envelope: { items }, refreshError } = now();
      expect([items.length, items[43].state, refreshError.code]).toEqual([60, "shipped", "INTERNAL"]);
    }),
  );

  it(
    "it never says of a read that its outcome is unknown",
    showing("order_get", { id: "o1" }, async ({ store, now, press, network }) => {
      network.isDown = true;
      await store.act(now().envelope.links[0]);
      expect(now().error.details).toEqual({});
      await press("Ship");
      expect(now().error.details).toEqual({ outcome: "unknown" });
    }),
  );
});
