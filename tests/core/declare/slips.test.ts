// Slips that the compiler does not catch, or that nothing catches where types are only stripped.
import { createKit, defineCapability, defineResource } from "@afford/chat-kit";
import { defaultCard } from "@afford/chat-kit/card";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { connectKit } from "@afford/chat-kit/remote";
import * as v from "valibot";
import { z } from "zod";
import { describe, expect, it } from "#testing";
import { INFO } from "../../support/servers.ts";

function doors({ resource = {}, shut = {}, list = {}, options = {} } = {}) {
  const log: string[] = [];
  const door = defineResource({
    name: "door",
    states: ["open", "shut"],
    view: z.object({ colour: z.string() }),
    load: () => ({ state: "open", view: { colour: "red", code: 7 } }),
    list: {
      title: "Doors",
      input: z.object({ cursor: z.string().optional() }),
      execute: () => ({ items: [] }),
      ...list,
    },
    transitions: {
      shut: {
        from: "open",
        to: "shut",
        title: "Shut",
        execute: (_, { current }) => (log.push("shut"), { state: "shut", view: current.view }),
        ...shut,
      },
    },
    ...resource,
  });
  const onError = ({ message }) => log.push(message);
  const kit = createKit({ resources: [door], ctx: {}, principal: () => "me", onError, ...options });
  return { kit, log, call: (name, args = { id: "d" }) => kit.call(`door_${name}`, args).catch((e) => e) };
}

describe("an author's slip", () => {
  it("signs nobody in as false or a blank, though a user may be number 0", async () => {
    for (const [principal, code] of [[false, "UNAUTHENTICATED"], ["", "UNAUTHENTICATED"], [0, undefined]]) {
      const { call, log } = doors({ options: { principal: () => principal } });
      expect([(await call("shut")).code, log.length]).toEqual([code, code ? 0 : 1]);
    }
  });

  const atStartUp = [
    [{ shut: { policy: () => false } }, '"door_shut": `policy` is not one of its fields; it takes title,'],
    [{ resource: { scopes: ["a"] } }, '"door": `scopes` is not one of its fields; it takes name,'],
    [{ shut: { scope: ["a"] } }, "`scope` is not one of its fields; did you mean `scopes`?"],
    [{ list: { when: () => false } }, '"door_list": `when` is not one of its fields'],
    [{ resource: { get: { when: () => false } } }, '"door_get": `when` is not one of its fields'],
    [{ shut: { confirm: true } }, "`confirm` must be a string or a function"],
    [{ shut: { scopes: "a:b" } }, "`scopes` must be a list"],
    [{ options: { entitlements: {} } }, "`entitlements` is not an option"],
  ];
  for (const [slip, message] of atStartUp) {
    it(`throws at start-up: ${message}`, () => expect(() => doors(slip)).toThrow(message));
  }

  const atCall = [
    [
      { resource: { load: () => ({ id: "d" }) } },
      "shut",
      'The `load` of "door" must return { state, view }, or null',
    ],
    [
      { shut: { execute: () => ({ state: "shut", data: {} }) } },
      "shut",
      "`execute` must return an object with `view`",
    ],
    [{ list: { execute: () => [] } }, "list", "`execute` must return an object with `items`"],
    [
      { list: { execute: () => ({ items: [], nextCursor: "2" }) } },
      "list",
      "A list's cursor is spelt `next_cursor`",
    ],
  ];
  for (const [slip, name, message] of atCall) {
    it(`fails the call, and tells onError: ${message}`, async () => {
      const { call, log } = doors(slip);
      expect((await call(name)).code).toBe("INTERNAL");
      expect(log).toEqual([message]);
    });
  }

  it("in a host's options throws, with the mend", () => {
    const host = (options) => () => createMcpFetchHandler(doors().kit, { ...INFO, ...options });
    expect(host({ allowedHosts: ["https://api.example.com"] })).toThrow("drop the scheme");
    expect(host({ tools: "group" })).toThrow('"flat" or "grouped"');
    expect(host({ card: defaultCard })).toThrow("defaultCard()");
  });

  it("in connecting to a kit names the option to look at", async () => {
    const api = createHttpFetchHandler(doors({ options: { principal: () => null } }).kit, INFO);
    const connect = (baseUrl) => connectKit({ baseUrl, fetch: (url, init) => api(new Request(url, init)) });
    await expect(connect("http://localhost")).rejects.toThrow("`baseUrl` must end in");
    await expect(connect("http://localhost/api/kit")).rejects.toThrow("`isEdge`");
  });
});

describe("a model's slip", () => {
  it("in sending `next_cursor` back is refused, and not answered with the first page again", async () => {
    const { call } = doors();
    expect((await call("list", { next_cursor: "2" })).message)
      .toBe('next_cursor: unknown field, did you mean "cursor"?');
    expect((await call("list", { cursor: "2", next_cursor: "2" })).items).toEqual([]);
  });

  it("in naming or wrapping an argument is pointed out beside the one that is missing", async () => {
    const { call } = doors();
    expect((await call("shut", { door_id: "d" })).message)
      .toBe('id: required, expected a string. There is no argument "door_id"');
    expect((await call("shut", {})).message).toBe("id: required, expected a string");
  });
});

describe("a schema", () => {
  it("advertises no format for valibot's times, which refuse the offset that the format needs", async () => {
    const at = v.object({ at: v.pipe(v.string(), v.isoDateTime()) });
    const echo = defineCapability({
      name: "echo",
      title: "Echo",
      input: at,
      view: at,
      execute: (data) => ({ data }),
    });
    const kit = createKit({ capabilities: [echo], ctx: {}, principal: () => "me" });
    expect(JSON.stringify(kit.get("echo"))).not.toContain("format");
    const pattern = new RegExp(kit.get("echo").input_schema.properties.at.pattern);
    expect([pattern.test("2026-03-04T09:30"), pattern.test("2026-03-04T09:30:00Z")]).toEqual([true, false]);
    expect((await kit.call("echo", { at: "2026-03-04T09:30" })).data.at).toBe("2026-03-04T09:30");
  });

  it("that is piped into a narrower one gives the hooks a field that no caller sees", async () => {
    const { call, kit } = doors({
      resource: {
        view: z.object({ colour: z.string(), code: z.number() }).transform((row) => row).pipe(
          z.object({ colour: z.string() }),
        ),
        policy: (_, { view }) => view.code === 7,
      },
    });
    expect((await call("shut")).data).toEqual({ colour: "red" });
    expect(JSON.stringify(kit.get("door_shut"))).not.toContain('"code"');
  });
});
