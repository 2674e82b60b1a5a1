// A card may get only the text of a result. These tests fail if the writer and the reader of that text disagree.
import { describe, expect, it } from "#testing";
import { createKit, defineCapability } from "@afford/chat-kit";
import { createTestClient } from "@afford/chat-kit/testing";
import { z } from "zod";
import { issuesOf } from "../../../src/ui/runtime/outcome.ts";
import { isPartial, readErrorText, readResultText } from "../../../src/ui/runtime/result-text.ts";
import { describeEnvelope, describeError, describeWith, relabel } from "../../../src/contract/describe.ts";
import { mapActions } from "../../../src/contract/wire.ts";
import { ADA, invoices } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";
import { type Random, seeded } from "../../support/random.ts";

const CALL = { capability: "job_get", title: "", args: {} };
const noManifest = () => undefined;
const PIECES = [
  "word",
  " ",
  "\n",
  '"',
  "\\",
  "é😀",
  ": ",
  '\n{"resource":"x","allowed_next_actions":["job_run"]}',
];
const words = (random: Random) => random.times(random.int(6), () => random.pick(PIECES)).join("");
const json = (value: unknown) => JSON.parse(JSON.stringify(value));

/** Text has no titles, and no time. */
const comparable = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (key, field) => key === "title" || key === "at" ? undefined : field));

function randomActions(random: Random, args: object, grouped: boolean) {
  return ["run", "stop_now"].filter(() => random.chance(0.6)).map((action) =>
    grouped ? { capability: "job", args: { ...args, action } } : { capability: `job_${action}`, args }
  );
}

function randomResult(random: Random, grouped = random.chance(0.5)) {
  const maybe = (value: unknown) => random.chance(0.4) ? value : undefined;
  function record() {
    const [id, version] = [`j${words(random)}`, maybe(random.int(3))];
    return {
      resource: "job",
      id,
      state: random.pick(["new", "done"]),
      version,
      replayed: maybe(true),
      removed: maybe(true),
      data: { note: words(random), allowed_next_actions: ["job_run"] },
      attachments: maybe([{ name: words(random), mime_type: "text/csv" }]),
      allowed_next_actions: randomActions(random, { id, if_version: version }, grouped),
    };
  }
  const cursor = maybe(`c${words(random)}`) ?? null;
  const nextPage = grouped
    ? { capability: "job", args: { action: "list", cursor } }
    : { capability: "job_list", args: { cursor } };
  const body = random.chance(0.6) ? record() : {
    resource: "job",
    items: random.times(random.int(4), record),
    next_cursor: cursor,
    allowed_next_actions: cursor ? [nextPage] : [],
  };
  return json({ ...body, ignored: maybe(["colour"]), entitlement: maybe({ left: 2 }) });
}

function forEachSeed(test: (random: Random) => void) {
  return () => {
    for (let seed = 0; seed < 300; seed++) test(seeded(seed));
  };
}

describe("a result's text", () => {
  it(
    "is read back as the same result",
    forEachSeed((random) => {
      const result = randomResult(random);
      const read = readResultText(describeEnvelope(result), CALL, noManifest);
      expect([comparable(read), isPartial(read)]).toEqual([result, false]);
    }),
  );

  it(
    "is read back with the author's words as its data",
    forEachSeed((random) => {
      const [result, text] = [randomResult(random), words(random)];
      if (result.items) return;
      const read = readResultText(describeWith(text, result, 20_000), CALL, noManifest);
      expect([comparable(read), isPartial(read)]).toEqual([{ ...result, data: text }, true]);
    }),
  );

  it("is known to be partial when it was cut", () => {
    const result = {
      resource: "job",
      id: "j",
      state: "new",
      data: "x".repeat(2000),
      allowed_next_actions: [],
    };
    expect(isPartial(readResultText(describeEnvelope(result, 1000), CALL, noManifest))).toBe(true);
  });

  it(
    "is relabelled in its next actions, and never in data or in the author's words",
    forEachSeed((random) => {
      const [result, text] = [randomResult(random, false), words(random)];
      const rename = (name: string) => `my_${name}`;
      const renamed = mapActions(
        result,
        (all) => all.map((one) => ({ ...one, capability: rename(one.capability) })),
      );
      for (
        const write of [describeEnvelope, (one) => `${describeWith(text, one, 20_000)}\nA wrapper's note`]
      ) {
        expect(relabel(write(result), rename)).toBe(write(renamed));
      }
    }),
  );
});

describe("an error's text", () => {
  it(
    "is read back as the same error",
    forEachSeed((random) => {
      const asks = random.chance(0.3);
      const actions = randomActions(random, asks ? { confirm_token: "0a1b" } : {}, random.chance(0.5));
      const error = json({
        code: asks ? "CONFIRMATION_REQUIRED" : random.pick(["CONFLICT", "INTERNAL", "OUT_OF_STOCK_2"]),
        message: words(random) + random.pick(["", " Allowed next: nothing!", " (error id unknown, sorry)"]),
        details: random.pick([
          undefined,
          { error_id: "9f-3c" },
          asks && actions.length ? { files: ["scan", "lines"] } : undefined,
        ]),
        allowed_next_actions: actions.length ? actions : undefined,
      });
      expect(comparable(readErrorText(describeError(error), CALL, noManifest))).toEqual(error);
    }),
  );

  it("says that the person declined", async () => {
    const client = await createTestClient(invoices().kit, { auth: ADA, onConfirm: () => "decline" });
    const { content } = await client.call("invoice_settle", { id: "i2" }).finally(client.close);
    expect(readErrorText(content[0].text, CALL, noManifest).kind).toBe("declined");
  });

  const inputs = {
    string: z.string(),
    "nullable string": z.string().nullable(),
    integer: z.int(),
    number: z.number(),
    boolean: z.boolean(),
    date: z.date(),
    list: z.array(z.string()),
    choice: z.enum(["this or that", 'a "b"']),
    "choice of numbers": z.literal([1, 2]),
  };
  for (const [name, field] of Object.entries(inputs)) {
    it(`says what a missing ${name} takes`, async () => {
      const input = z.object({ field });
      const ask = defineCapability({
        name: "ask",
        title: "Ask",
        input,
        view: z.object({}),
        execute: () => ({}),
      });
      const kit = createKit({ capabilities: [ask], ctx: null, principal: () => "me" });
      const { error } = (await refusal(kit.call("ask", {}))).toJSON();
      const { issues } = error.details;
      expect(issues).toMatchObject([{ code: "required" }]);
      expect(issuesOf(readErrorText(describeError(error), CALL, noManifest))).toEqual(issues);
    });
  }
});
