// Every form of every example can be filled in and sent. The forms are found in each kit's manifest.
import { globSync, readFileSync } from "node:fs";
import { createKit } from "@afford/chat-kit";
import { openExpensesKit } from "../../../examples/expenses/kit.ts";
import { USERS as EMPLOYEES } from "../../../examples/expenses/users.ts";
import { openDatabase } from "../../../examples/market/database/open.ts";
import { createMarket } from "../../../examples/market/kit.ts";
import { seed } from "../../../examples/market/seed.ts";
import { USERS as STAFF } from "../../../examples/market/users.ts";
import { scan } from "../../../examples/scans/scan.ts";
import { openKit } from "../../../templates/starter/src/open-kit.ts";
import { describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { CHROMIUM } from "../support/card-host.ts";
import { withBrowser } from "../support/card-suite.ts";
import { fillForm } from "../support/fill-form.ts";
import { needs } from "../support/programs.ts";

const EXAMPLES = {
  "examples/expenses": async () => ({ kit: await openExpensesKit({}), users: EMPLOYEES }),
  async "examples/market"(test) {
    const database = await openDatabase(undefined);
    test.after(() => database.close());
    const kit = createMarket(database, {});
    await seed(kit, "alder");
    return { kit, users: STAFF };
  },
  "examples/scans": () => ({
    kit: createKit({ resources: [scan], ctx: new Map(), principal: () => "me" }),
    users: [{ id: "me" }],
  }),
  "templates/starter": async () => ({ kit: await openKit(":memory:"), users: [{ id: "ada" }] }),
};

/** The chat example serves the kit of the expenses example. */
const WITH_ANOTHERS_KIT = ["examples/chat"];

/** The arguments that the card fills in by itself. */
const WITHOUT_FIELD = ["id", "ids", "cursor", "if_version", "idempotency_key", "confirm_token"];

function fieldsOf({ kind, input_schema: { properties = {} } }): string[] {
  // The card makes these calls with no form.
  if (kind === "wait" || kind === "history") return [];
  return Object.keys(properties).filter((name) => !WITHOUT_FIELD.includes(name));
}

/** Finds a user who is offered a capability, and the address where they are. Throws if there is none. */
async function findOffer(kit, users, { name, kind, resource }) {
  const isOffered = ({ allowed_next_actions }) =>
    allowed_next_actions.some(({ capability }) => capability === name);
  for (const { id: token } of users) {
    if (!(await kit.listFor({ token })).some((info) => info.name === name)) continue;
    if (kind === "list") return { token, address: `#/${resource}` };
    if (kind === "stateless" || !kit.get(`${resource}_list`)) return { token, address: `#/${name}` };
    let cursor: string | undefined;
    do {
      const page = await kit.call(`${resource}_list`, { cursor }, { token });
      if (isOffered(page)) return { token, address: `#/${resource}`, isPressed: true };
      for (const { id } of page.items) {
        const record = await kit.call(`${resource}_get`, { id }, { token });
        if (isOffered(record)) return { token, address: `#/${resource}/${id}`, isPressed: true };
      }
      cursor = page.next_cursor;
    } while (cursor);
  }
  throw new Error(`Cannot open the form of ${name}: no user is offered it on any record`);
}

describe("the examples' forms", needs(CHROMIUM), () => {
  const { visit } = withBrowser();

  it("are tried for every example that has the default card", () => {
    const folders = globSync("{examples,templates}/**/*.ts", {
      cwd: inRepo(""),
      exclude: ["**/node_modules"],
    })
      .filter((path) => /\b(defaultCard|cardPage)\(/.test(readFileSync(inRepo(path), "utf8")))
      .map((path) => path.split("/", 2).join("/"));
    expect(new Set(folders)).toEqual(new Set([...Object.keys(EXAMPLES), ...WITH_ANOTHERS_KIT]));
  });

  /** Fills in and sends one form. Returns the arguments that the kit accepted, and what the card complains of. */
  async function send(kit, users, info) {
    const { token, address, isPressed } = await findOffer(kit, users, info);
    let accepted = {};
    async function call(name, args, ...rest) {
      const result = await kit.call(name, args, ...rest);
      if (name === info.name && !result.refused?.length) accepted = args;
      return result;
    }
    const { page, field, faults } = await visit({ ...kit, call }, address, { page: { token } });
    const settled = () => page.locator("body:not(.busy)").waitFor();
    if (info.kind === "bulk") await field("Select all").check();
    if (isPressed) await page.locator(`button[data-focus^='["${info.name}"']`).click();

    const form = page.locator(info.kind === "list" ? "form.filters" : "#form");
    await form.waitFor();
    await fillForm(form, settled);
    // Filters that are all menus have no button, and most writes have no question.
    for (const button of [form.locator("[type=submit]"), page.locator("#question .solid")]) {
      if (await button.count()) await button.press("Enter");
      await settled();
    }
    const complaints = [...faults, ...await page.locator(".notice, .fault:not(:empty)").allInnerTexts()];
    await page.close();
    return { accepted, complaints };
  }

  for (const [folder, open] of Object.entries(EXAMPLES)) {
    it(`send every field, and are accepted, in ${folder}`, async (test) => {
      const { kit, users } = await open(test);
      const forms = kit.list().filter((info) => fieldsOf(info).length);
      expect(forms).not.toEqual([]);
      for (const info of forms) {
        const { accepted, complaints } = await send(kit, users, info);
        const unsent = fieldsOf(info).filter((name) => accepted[name] === undefined);
        expect({ form: info.name, complaints, unsent }).toEqual({
          form: info.name,
          complaints: [],
          unsent: [],
        });
      }
      test.diagnostic(forms.map(({ name }) => name).join(", "));
    });
  }
});
