import { describe, expect, it } from "#testing";
import { ChatKitError, createKit, defineCapability, describeEnvelope, type Schema } from "@afford/chat-kit";
import { createTestClient, expectEnvelope, expectRefusal } from "@afford/chat-kit/testing";
import * as v from "valibot";
import { z } from "zod";
import { ADA, invoices, newWorld } from "../../fixtures/invoices.ts";
import { seeded } from "../../support/random.ts";

function kitOf(view: Schema, execute: () => unknown, options: object = {}) {
  const show = defineCapability({
    name: "show",
    title: "Show",
    view,
    readOnly: true,
    execute: () => ({ data: execute() }),
  });
  return createKit({ capabilities: [show], ctx: {}, principal: () => "me", onError() {}, ...options });
}

async function overMcp(view: Schema, execute: () => unknown) {
  const client = await createTestClient(kitOf(view, execute));
  return await client.call("show").finally(client.close);
}

const cycle: Record<string, unknown> = {};
cycle.left = cycle.right = cycle;

describe("a result that JSON can't hold", () => {
  it("gives a BigInt as its digits, and undefined as nothing or null", async () => {
    const data = { big: 2n ** 70n, gone: undefined, list: [undefined, () => 1] };
    expect(expectEnvelope(await overMcp(z.unknown(), () => data)).data)
      .toStrictEqual({ big: "1180591620717411303424", list: [null, null] });
    expect(expectEnvelope(await overMcp(z.void(), () => undefined)).data).toBe(null);
    expect(expectEnvelope(await overMcp(z.string().optional(), () => undefined)).data).toBe(null);
  });

  it("is INTERNAL for a cycle or an infinity, never a hang", async () => {
    expect(expectRefusal(await overMcp(z.unknown(), () => cycle), "INTERNAL").message).toBe("Internal error");
    expect(expectRefusal(await overMcp(v.number(), () => Infinity), "INTERNAL").message).toBe(
      "Internal error",
    );
  });

  it("still lets a refusal through when it is in the refusal's details", async () => {
    const result = await overMcp(z.unknown(), () => {
      throw new ChatKitError("CONFLICT", "No", { details: cycle, context: { n: 1n } });
    });
    expect(expectRefusal(result, "CONFLICT")).toEqual({
      code: "CONFLICT",
      message: "No",
      context: { n: "1" },
    });
  });
});

describe("the text for a model", () => {
  it("is compact JSON with the names of the next capabilities", async () => {
    expect(describeEnvelope(await invoices().kit.call("invoice_get", { id: "i1" }, ADA))).toBe(
      '{"resource":"invoice","id":"i1","state":"draft","version":1,"data":{"payee":"Acme","cents":100,' +
        '"due":"2027-01-31T00:00:00.000Z"},"allowed_next_actions":["invoice_send"]}',
    );
  });

  it("keeps within 10,000 characters, keeps the small fields, and says what it left out", async () => {
    const { kit, world } = invoices();
    world.rows.get("i1")!.view.payee = "x".repeat(100_000);
    const result = await kit.call("invoice_get", { id: "i1" }, ADA);
    const text = kit.describe("invoice_get", result);
    expect(text.length).toBeLessThanOrEqual(10_000);
    expect(text.length).toBeGreaterThan(7500);
    expect(JSON.parse(text)).toMatchObject({
      id: "i1",
      state: "draft",
      data: { cents: 100 },
      allowed_next_actions: ["invoice_send"],
      omitted: expect.stringMatching(/payee \(\d+ characters\).*Ask for a smaller part/),
    });
    expect(result.data.payee).toHaveLength(100_000);
  });

  it("keeps the cursor and the actions of a list of 10,000", async () => {
    const world = newWorld();
    for (let n = 4; n <= 10_001; n++) world.rows.set(`i${n}`, world.rows.get("i1")!);
    const { kit } = invoices({ ctx: world, textBudget: 3000 });
    const page = await kit.call("invoice_list", { limit: 10_000 }, ADA);
    const text = kit.describe("invoice_list", page);
    const { items, omitted, ...rest } = JSON.parse(text);
    expect(text.length).toBeLessThanOrEqual(3000);
    expect(rest).toEqual({
      resource: "invoice",
      next_cursor: "10000",
      allowed_next_actions: ["invoice_create", "invoice_list"],
    });
    expect(items[0].data.cents).toBe(100);
    expect(omitted).toContain(`${10_000 - items.length} are left out`);
    expect(page.items).toHaveLength(10_000);
  });

  it("is valid JSON within its budget, whatever the data", async () => {
    for (let seed = 0; seed < 150; seed++) {
      const random = seeded(seed);
      const text = () => random.pick(["a", '"', "\u0000", "😀", "\\"]).repeat(random.int(4000));
      const value = () =>
        random.pick([text, () => random.times(random.int(900), (n) => n), () => ({ [text()]: 1 })])();
      const data = random.chance(0.3)
        ? value()
        : Object.fromEntries(random.times(random.int(9), () => [text().slice(0, 40), value()]));
      const textBudget = 800 + random.int(4000);
      const kit = kitOf(z.unknown(), () => data, { textBudget });
      const described = kit.describe("show", await kit.call("show", {}));
      expect({ seed, within: described.length <= textBudget }).toEqual({ seed, within: true });
      expect(JSON.parse(described).state).toBe("-");
    }
  });
});

describe("ChatKitError", () => {
  it("reads its own body back, with codes and fields that it doesn't know", () => {
    const body = {
      error: { code: "PAUSED", message: "Later", details: { a: 1 }, kind: "k", retry_after: 3 },
    };
    expect(ChatKitError.from(body).toJSON()).toEqual(body);
    expect(() => ChatKitError.from({ error: "no" })).toThrow("Cannot read an error");
  });

  it("keeps its cause to itself, and is not mistaken for a look-alike", () => {
    const error = new ChatKitError("CONFLICT", "No", { cause: "secret" });
    expect(error.cause).toBe("secret");
    expect(JSON.stringify(error)).toBe('{"error":{"code":"CONFLICT","message":"No"}}');
    expect([error, { ...error }, new Error(), null].map(ChatKitError.is)).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });
});
