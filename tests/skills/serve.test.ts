import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { McpServer } from "@modelcontextprotocol/server";
import { createKit, defineCapability } from "@afford/chat-kit";
import { createMcpFetchHandler, registerKit } from "@afford/chat-kit/mcp";
import { connectKit } from "@afford/chat-kit/remote";
import { defineSkill, skillOf } from "@afford/chat-kit/skills";
import { createTestClient } from "@afford/chat-kit/testing";
import { afterEach, describe, expect, it } from "#testing";
import { z } from "zod";
import { bookings } from "../fixtures/bookings.ts";
import { createParcels } from "../fixtures/parcels.ts";
import { LOGO, markdown, NOTEPAD, shopWithSkills } from "../fixtures/skills.ts";
import { httpClient, stdioClient } from "../support/clients.ts";
import { INFO, post, serveKit } from "../support/servers.ts";

const SHOP = "skill://shop/SKILL.md";

async function guideFor(client) {
  const skills = new SkillsClient(client);
  return (await skills.read((await skills.get(SHOP)).skill)).body;
}

describe("a server's skills", () => {
  const open = [];
  afterEach(async () => {
    for (const one of open.splice(0).reverse()) await one.close();
  });
  const keep = (one) => (open.push(one), one);
  async function serveShop(more = {}) {
    const { kit, options } = await shopWithSkills();
    return keep(await serveKit(kit, { ...options, ...more }));
  }
  const overHttp = async (era, token = "clerk", more = {}) =>
    keep(await httpClient(era, (await serveShop(more)).mcp, { token }));

  async function ownServer() {
    const { kit, options } = await shopWithSkills();
    const [server, client] = [keep(new McpServer(INFO)), keep(new Client(INFO))];
    registerKit(server, kit, { ...options, auth: () => ({ token: "clerk" }), lint: false });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    return client;
  }

  const ways = {
    "HTTP, legacy": () => overHttp("legacy"),
    "HTTP, modern": () => overHttp("modern"),
    "stdio, legacy": async () => keep(await stdioClient("legacy", "tests/fixtures/skills-stdio.ts")),
    "stdio, modern": async () => keep(await stdioClient("modern", "tests/fixtures/skills-stdio.ts")),
    "a server of one's own": ownServer,
  };
  for (const [way, connect] of Object.entries(ways)) {
    it(`are listed, read and verified by the SDK's client, beside the card: ${way}`, async () => {
      const client = await connect();
      const skills = new SkillsClient(client);
      const { skills: [shop, refunds] } = await skills.list();
      expect(shop.frontmatter).toEqual({ name: "shop", description: 'Orders: "all" of them,\nand # more' });
      const { body, verified } = await skills.read(shop);
      expect([verified, body.includes("`order_pay`: open → paid"), body.includes("purge")]).toEqual([
        true,
        true,
        false,
      ]);
      expect((await skills.read(refunds)).text).toBe(NOTEPAD);
      expect((await skills.read(refunds, "forms/é 1.md")).text).toBe("Name:");
      expect([...(await skills.read(refunds, "logo.png")).bytes]).toEqual([...LOGO]);
      await expect(skills.get("skill://refunds/logo.png")).rejects.toThrow("No skill is served");
      await expect(client.readResource({ uri: "skill://refunds/constructor" })).rejects.toThrow("not found");

      const uris = (await client.listResources()).resources.map(({ uri }) => uri);
      expect(uris).toEqual([expect.stringMatching(/^ui:/), SHOP, "skill://refunds/SKILL.md"]);
      expect((await client.readResource({ uri: uris[0] })).contents[0].text).toContain("<script");
    });
  }

  it("show each caller only their own tools, also behind an edge, and a stranger nothing", async () => {
    const owner = await serveShop({ isEdge: () => true });
    const remote = await connectKit({ baseUrl: owner.api });
    const edge = keep(
      await serveKit(remote, { skills: [skillOf(remote, { name: "shop", description: "Orders" })] }),
    );
    for (const { mcp } of [owner, edge]) {
      for (const token of ["admin", "clerk"]) {
        const client = keep(await httpClient("modern", mcp, { token }));
        const { content: [{ text }] } = await client.callTool({
          name: "skill_get",
          arguments: { name: "shop" },
        });
        expect([(await guideFor(client)).includes("purge"), text.includes("purge")]).toEqual(
          Array(2).fill(token === "admin"),
        );
      }
      const requests = [["skills/list", {}], ["resources/read", { uri: SHOP }], ["tools/call", {
        name: "skill_list",
      }]];
      for (const [method, params] of requests) {
        expect((await post(mcp, { jsonrpc: "2.0", id: 1, method, params })).status).toBe(401);
      }
    }
    const { kit, options } = await shopWithSkills();
    const stranger = keep(await createTestClient(kit, options));
    await expect(new SkillsClient(stranger.mcp).list()).rejects.toThrow("UNAUTHENTICATED");
  });

  it("name tools as they are served", async () => {
    expect(await guideFor(await overHttp("modern", "clerk", { tools: "grouped" }))).toContain(
      "`order action=pay`: open → paid",
    );
  });

  it("reach an old client through two tools, which have no card", async () => {
    const client = await overHttp("v1");
    const call = (name, args = {}) => client.callTool({ name, arguments: args });
    const tools = (await client.listTools()).tools.slice(-3);
    expect(tools.map(({ name, _meta }) => [name, !!_meta?.ui])).toEqual([["files", true], [
      "skill_list",
      false,
    ], ["skill_get", false]]);
    expect((await call("skill_list")).structuredContent.data.skills[1]).toEqual({
      name: "refunds",
      description: "About refunds.",
    });
    expect((await call("skill_get", { name: " Refunds", path: null })).content[0].text)
      .toBe(`${NOTEPAD}\n\n[Other files, for skill_get's path: forms/é 1.md, logo.png]`);
    expect((await call("skill_get", { name: "refunds", path: "./forms/é 1.md" })).content[0].text).toBe(
      "Name:",
    );
    expect((await call("skill_get", { name: "refunds", path: "logo.png" })).content[1].resource.blob).toBe(
      "iVD/AA==",
    );
    expect((await call("skill_get", { name: "refund" })).content[0].text)
      .toBe('NOT_FOUND: No skill is named "refund". Choose from: shop, refunds');
    expect((await call("skill_get", { name: "refunds", path: "../shop/SKILL.md" })).isError).toBe(true);
  });

  it("come through skill_get in parts when they are long, with no character cut in two", async () => {
    const text = markdown("long", "a😀".repeat(20_000));
    const { kit } = await shopWithSkills();
    const client = keep(
      await createTestClient(kit, {
        auth: { token: "a" },
        skills: [await defineSkill({ files: { "SKILL.md": text } })],
      }),
    );
    const parts = [];
    for (let offset = 0; offset !== undefined;) {
      const { structuredContent: { data }, content } = await client.call("skill_get", {
        name: "long",
        offset,
      });
      parts.push(data.text);
      offset = data.next_offset;
      expect(content[0].text.endsWith(`offset ${offset}.]`)).toBe(offset !== undefined);
    }
    expect([parts.length, parts.join("") === text, parts.every((part) => part.isWellFormed())]).toEqual([
      13, // 100,000 bytes, in parts of 8,000
      true,
      true,
    ]);
  });

  it("have no tools under skillTools: false", async () => {
    const client = await overHttp("modern", "clerk", { skillTools: false });
    expect((await client.listTools()).tools.at(-1).name).toBe("files");
    expect((await new SkillsClient(client).list()).skills).toHaveLength(2);
  });

  it("throw at start-up when they can't be served", async () => {
    const { kit, options: { skills } } = await shopWithSkills();
    const start = (options, served = kit) => () => createMcpFetchHandler(served, { ...INFO, ...options });
    const own = defineCapability({
      name: "skill_list",
      title: "Own",
      view: z.null(),
      execute: () => ({ data: null }),
    });
    const clashing = createKit({ capabilities: [own], ctx: {}, principal: () => "me" });
    expect(start({ skills: [skills, skills[0]] })).toThrow('two are named "shop"');
    expect(start({ skills: [Promise.resolve(skills[0])] })).toThrow("await defineSkill");
    expect(start({ skills: "./skills" })).toThrow("await loadSkills");
    expect(start({ skill: skills })).toThrow("did you mean `skills`?");
    expect(start({ skills }, clashing)).toThrow(
      'a tool named "skill_list"; rename it, or set `skillTools: false`',
    );
    expect(start({ skills, skillTools: false }, clashing)).not.toThrow();
  });
});

describe("the skill of a kit", () => {
  const textOf = (kit) => skillOf(kit, { name: "guide", description: "A guide" }).files["SKILL.md"];

  it("has each transition, and what the transition needs", async () => {
    expect(textOf((await shopWithSkills()).kit).split("## order\n\n")[1].split("\n\n")[0].split("\n"))
      .toEqual([
        "- Read with `order_get`, `order_list`, `order_quote`",
        "- `order_pay`: open → paid (*confirms*)",
        "- `order_add_note`: open → open (needs note)",
      ]);
    expect(textOf(createParcels())).toMatch(
      /`parcel_forget`: .* → removed.* For several: `parcel_forget_many`/,
    );
    expect(textOf(bookings().kit)).toContain(
      "While it is sending, a job is running. Call `booking_wait`",
    );
  });

  it("has only the rules that its tools need, and no internal move", async () => {
    const [shop, parcels, booked] = [(await shopWithSkills()).kit, createParcels(), bookings().kit].map(
      textOf,
    );
    expect(
      [shop, parcels].map((text) => [text.includes("CONFIRMATION_REQUIRED"), text.includes("`refused`")]),
    )
      .toEqual([[true, false], [false, true]]);
    const named = [...booked.matchAll(/`(booking_\w+)`/g)].map(([, name]) => name);
    expect(named.sort()).toEqual(bookings().kit.list().map(({ name }) => name).sort());
  });

  it("needs a name and a description that clients take", () => {
    const kit = createParcels();
    expect(() => skillOf(kit, { name: "My_Guide", description: "A" })).toThrow(
      "lower-case letters, digits and single hyphens",
    );
    for (const description of [undefined, " ", "a".repeat(1025)]) {
      expect(() => skillOf(kit, { name: "guide", description })).toThrow(
        "a description of 1 to 1024 characters",
      );
    }
  });
});
