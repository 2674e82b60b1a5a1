import { createKit, defineCapability, manifestOf } from "@afford/chat-kit";
import { z } from "zod";
import { describe, expect, it } from "#testing";
import { bills } from "../fixtures/bills.ts";
import { Chat, chatRoute } from "../support/chat.ts";
import { type Model, MODELS, withModel } from "../support/models.ts";
import { seeded } from "../support/random.ts";

const bytes = (value: unknown) => new TextEncoder().encode(JSON.stringify(value)).length;
const idsOf = (pages) => pages.flatMap(({ items }) => items.map(({ id }) => id));
const nextOf = (page) => page.allowed_next_actions.find(({ title }) => title === "Next page");

/** Follows a list's next actions to its end. `between` is called after each page. */
async function readAll({ call }: Model, args = {}, between = (_page) => {}) {
  const pages = [(await call("bill_list", args)).body];
  for (let next; (next = nextOf(pages.at(-1)));) {
    expect([next.args.cursor, pages.length < 500]).toEqual([pages.at(-1).next_cursor, true]);
    between(pages.at(-1));
    pages.push((await call(next.capability, next.args)).body);
  }
  expect(pages.at(-1).next_cursor).toBe(null);
  return pages;
}

describe("a page that is too large for a model", () => {
  for (const [where, open] of Object.entries(MODELS)) {
    it(`comes in parts within the kit's budget, each row once: ${where}`, async () => {
      const { kit, world } = bills({
        count: 30,
        pageSize: 20,
        textBudget: 4000,
        payee: (n) => `支払先 ${n}`.repeat(8),
      });
      await withModel(open(kit), async (model) => {
        const pages = await readAll(model, { state: "open" });
        expect(idsOf(pages)).toEqual([...world.rows.keys()]);
        expect(Math.max(...pages.map(bytes))).toBeLessThanOrEqual(4000);
        expect(bytes(pages[0])).toBeGreaterThan(3000);
        expect(nextOf(pages[0]).args.state).toBe("open");
      });
    });
  }

  it("has 10,000 bytes by default, also from a list with no cursor, and its text has every row", async () => {
    const { kit, world } = bills({ count: 300 });
    expect([manifestOf(kit).text_budget, kit.get("bill_list")!.input_schema.properties!.cursor]).toEqual([
      10_000,
      undefined,
    ]);
    await withModel(MODELS.toAgentTools(kit), async (model) => {
      expect(model.tools.find(({ name }) => name === "bill_list")!.inputSchema.properties.cursor.type).toBe(
        "string",
      );
      const pages = await readAll(model, { cursor: null });
      expect(idsOf(pages)).toEqual([...world.rows.keys()]);
      expect(Math.max(...pages.map(bytes))).toBeLessThanOrEqual(10_000);
      for (const page of pages) {
        const bulks = page.allowed_next_actions.filter(({ args }) => args.ids).map(({ args }) => args.ids);
        expect(bulks).toEqual([idsOf([page]), idsOf([page])]);
      }
      const { body, text } = await model.call("bill_list");
      expect(JSON.parse(text)).toMatchObject({
        next_cursor: body.next_cursor,
        items: body.items.map(({ data }) => ({ data })),
      });
      expect((await model.call("bill_list", { cursor: "2" })).text).toMatch(
        /^INVALID_INPUT: cursor: expected the cursor/,
      );
    });
    expect((await kit.call("bill_list", {}, { token: "ada" })).items).toHaveLength(300);
  });

  it("has one row at least, and a bulk result is never split", async () => {
    const { kit } = bills({ textBudget: 100 });
    await withModel(MODELS.toAiSdkTools(kit), async (model) => {
      expect((await readAll(model)).map((page) => idsOf([page]))).toEqual([["b1"], ["b2"], ["b3"]]);
      expect((await model.call("bill_close_many", { ids: ["b1", "b2", "b3"] })).body.items).toHaveLength(3);
    });
  });

  it("is split in a chat on the AI SDK too", async () => {
    const chat = new Chat([chatRoute(bills({ count: 300 }).kit)]);
    await chat.tell([["bill_list", {}]]);
    const { items, next_cursor } = chat.calls[0].output.data;
    await chat.tell([["bill_list", { cursor: next_cursor }]]);
    expect(chat.calls[0].output.data.items[0].id).toBe(`b${items.length + 1}`);
  });

  it("repeats no row for a model that closes some of what it reads", async () => {
    const { kit, world } = bills({ count: 60, textBudget: 4000 });
    await withModel(MODELS.toAgentTools(kit), async (model) => {
      const pages = await readAll(
        model,
        { state: "open" },
        ({ items }) => world.rows.get(items[1].id)!.state = "paid",
      );
      expect(idsOf(pages)).toEqual([...world.rows.keys()]);
    });
  });

  it("skips no row, however the list changes between its parts", async () => {
    for (let seed = 0; seed < 40; seed++) {
      const random = seeded(seed);
      const { kit, world } = bills({ count: 25, textBudget: 3000 });
      const stayed = new Set(world.rows.keys());
      let changes = 0;
      const change = () => {
        const rows = [...world.rows];
        for (let left = random.int(4); left > 0 && changes++ < 12; left--) {
          const [row] = rows.splice(random.int(rows.length), 1);
          if (random.chance(0.3)) stayed.delete(row[0]);
          else rows.splice(random.pick([0, rows.length, random.int(rows.length)]), 0, row);
          if (random.chance(0.3)) rows.splice(random.int(rows.length), 0, [`b${100 + changes}`, row[1]]);
        }
        world.rows = new Map(rows);
      };
      const seen = idsOf(await readAll(await MODELS.toAgentTools(kit), {}, change));
      expect([seed, [...stayed].filter((id) => !seen.includes(id))]).toEqual([seed, []]);
    }
  });
});

describe("a tool's input schema", () => {
  it("says in words the rules that a model can't guess, and the manifest does not", async () => {
    const input = z.object({
      day: z.iso.date().describe("When it is due"),
      times: z.array(z.iso.datetime({ offset: true }).nullable()),
      code: z.string().regex(/^[A-Z]{3}$/),
      limit: z.int().min(1).max(50).default(20),
      name: z.string().min(1),
      email: z.email(),
    });
    const plan = defineCapability({
      name: "plan",
      title: "Plan",
      input,
      view: z.null(),
      execute: () => ({ data: null }),
    });
    const kit = createKit({ ctx: null, principal: () => "ada", capabilities: [plan] });
    for (const open of [MODELS.toAgentTools, MODELS["a modern client on HTTP"]]) {
      await withModel(open(kit), ({ tools: [{ inputSchema: { properties } }] }) => {
        expect(Object.values(properties).map(({ description }) => description)).toEqual([
          "When it is due. A date, such as 2026-03-04.",
          undefined,
          "Matches /^[A-Z]{3}$/.",
          "At most 50. The default is 20.",
          undefined,
          undefined,
        ]);
        expect(JSON.stringify(properties.times)).toContain("such as 2026-03-04T09:30:00Z");
        return Promise.resolve();
      });
    }
    expect(kit.get("plan")!.input_schema.properties!.day.description).toBe("When it is due");
  });
});
