import { describe, expect, it } from "#testing";
import { createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";
import { refusal } from "../../support/promises.ts";

const { defineResource, defineCapability } = initKit<null, unknown>();

function offers(fields = {}, principal = (auth): unknown => auth?.token) {
  const world = { seconds: 600, price: 5 };
  const current = () => ({
    state: "open" as const,
    view: { seconds_left: world.seconds--, lines: [{ price: world.price, age: world.seconds }] },
  });
  const offer = defineResource({
    name: "offer",
    states: ["open"],
    view: z.object({ seconds_left: z.int(), lines: z.array(z.object({ price: z.int(), age: z.int() })) }),
    fields,
    load: current,
    create: { title: "New", confirm: "Sure?", execute: () => ({ id: "o1", ...current() }) },
    transitions: { take: { from: "open", title: "Take", confirm: "Sure?", execute: current } },
  });
  const send = defineCapability({
    name: "send",
    title: "Send",
    confirm: "Sure?",
    view: z.null(),
    execute: () => ({ data: null }),
  });
  const kit = createKit({ resources: [offer], capabilities: [send], ctx: null, principal });
  async function ask(name: string, token = "ada") {
    const question = await refusal(kit.call(name, { id: "o1" }, { token }));
    const { args } = question.allowed_next_actions![0];
    return { question, agree: (token = "ada") => kit.call(name, args, { token }) };
  }
  return { kit, world, ask };
}

const VOLATILE = { "seconds_left": { volatile: true }, "lines.age": { volatile: true } };

describe("a confirmation's token", () => {
  it("outlasts volatile fields, also inside a list, and no other change", async () => {
    const { kit, world, ask } = offers(VOLATILE);
    const { agree } = await ask("offer_take");
    expect((await agree()).data.seconds_left).toBe(598);
    world.price++;
    expect((await refusal(agree())).code).toBe("CONFIRMATION_REQUIRED");
    expect(kit.get("offer_take")!.fields).toEqual(VOLATILE);
  });

  it("says in the repeated question, and not in the first, that the record changed", async () => {
    const { question, agree } = await offers().ask("offer_take");
    expect(question.details).toBeUndefined();
    expect((await refusal(agree())).details).toEqual({
      changed: true,
      reason: "The record or the arguments changed after the last question.",
    });
  });

  for (const name of ["send", "offer_create"]) {
    it(`is one caller's own where there is no record: ${name}`, async () => {
      const { agree } = await offers().ask(name);
      expect((await refusal(agree("bob"))).code).toBe("CONFIRMATION_REQUIRED");
      expect((await agree("ada")).resource).toBeDefined();
      expect((await (await offers({}, () => ({})).ask(name)).agree("bob")).resource).toBeDefined();
    });
  }
});

describe("a mistake in `fields`", () => {
  it("throws at start-up", () => {
    expect(() => offers({ "lines.aeg": { volatile: true } })).toThrow('`fields` names "lines.aeg"');
    expect(() => offers({ seconds_left: { volatil: true } })).toThrow("`volatil` is not a hint");
  });
});
