import { describe, expect, it } from "#testing";
import { createKit, describeEnvelope, initKit, manifestOf } from "@afford/chat-kit";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { z } from "zod";

/** An owner with its own text for a record, and a remote kit in front of it. */
function kits({ textBudget = undefined, padding = 0, rewrite = (text: string) => text } = {}) {
  const row = (id: string) => ({
    id,
    state: "open" as const,
    view: { pin: `pin-${id}`, notes: "n".repeat(padding) },
  });
  const account = initKit<null, string>().defineResource({
    name: "account",
    states: ["open"],
    view: z.object({ pin: z.string(), notes: z.string() }),
    describe: ({ pin }) => `The PIN is ${pin}.`,
    load: row,
    list: { title: "Accounts", execute: () => ({ items: [..."abcdefghijkl"].map(row), next_cursor: null }) },
    transitions: { touch: { from: "open", title: "Touch", execute: (_, { id }) => row(id) } },
  });
  const owner = createKit({ resources: [account], ctx: null, principal: () => "me", textBudget });
  const sent = [];
  const remote = createRemoteKit({
    manifest: manifestOf(owner),
    async call({ capability, args }) {
      const envelope = await owner.call(capability, args);
      sent.push(envelope);
      return structuredClone({ envelope, text: rewrite(owner.describe(capability, envelope)) });
    },
  });
  return { owner, remote, sent, get: (id = "a") => remote.call("account_get", { id }) };
}

describe("a wrapper around a remote kit", () => {
  const copies = {
    "a spread": (result) => ({ ...result }),
    "a copy with an extra field": (result) => ({ ...result, region: "eu" }),
    "a copy with an entitlement": (result) => ({ ...result, entitlement: { left: 3 } }),
    "a copy with fewer actions": (result) => ({ ...result, allowed_next_actions: [] }),
  };
  for (const [name, copy] of Object.entries(copies)) {
    it(`gets the text that the owner would write for ${name}`, async () => {
      const { owner, remote, get } = kits();
      const result = copy(await get());
      expect(remote.describe("account_get", result)).toBe(owner.describe("account_get", result));
      expect(remote.describe("account_get", result)).toContain("The PIN is pin-a.");
    });
  }

  it("keeps the owner's budget for a page whose actions it filters", async () => {
    const { owner, remote } = kits({ textBudget: 1000, padding: 50 });
    const page = await remote.call("account_list");
    const filtered = { ...page, items: page.items.map((item) => ({ ...item, allowed_next_actions: [] })) };
    const text = remote.describe("account_list", filtered);
    expect(JSON.parse(text).omitted).toContain("Of 12 items");
    expect(text).toBe(owner.describe("account_list", filtered));
  });

  it("keeps text in a form that the kit does not write", async () => {
    const { remote, get } = kits({ rewrite: () => "All is well." });
    expect(remote.describe("account_get", { ...await get(), allowed_next_actions: [] })).toBe("All is well.");
  });

  it("never gets text from data that it has changed, in a copy or in place", async () => {
    const { remote, get } = kits({ textBudget: 1000, padding: 50 });
    const [copy, original, page] = [
      { ...await get(), data: {} },
      await get(),
      await remote.call("account_list"),
    ];
    original.data.pin = page.items[0].data.pin = "hidden";
    for (const result of [copy, original, page]) {
      expect(remote.describe("account_get", result)).toBe(describeEnvelope(result, 1000));
    }
  });

  it("sees the owner's envelope with nothing added", async () => {
    const { sent, get } = kits();
    const result = await get();
    expect([result, Reflect.ownKeys(result)]).toEqual([sent[0], Reflect.ownKeys(sent[0])]);
  });

  it("gets the default text for a deep copy", async () => {
    const { remote, get } = kits();
    const copy = structuredClone(await get());
    expect(remote.describe("account_get", copy)).toBe(describeEnvelope(copy));
  });

  it("keeps the text of a copy, however many large results come after it", async () => {
    const { remote, get } = kits({ padding: 900_000 });
    const copies = [];
    for (const id of "abcdef") copies.push({ ...await get(id) });
    expect(copies.map((copy) => remote.describe("account_get", copy).slice(0, 16)))
      .toEqual([..."abcdef"].map((id) => `The PIN is pin-${id}`));
  });
});
