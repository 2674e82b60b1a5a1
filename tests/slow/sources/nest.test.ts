// Builds and runs examples/nest, and small apps beside it, on both of Nest's adapters.
import { cp, writeFile } from "node:fs/promises";
import { createKit } from "@afford/chat-kit";
import { capabilitiesFromNest, Capability } from "@afford/chat-kit/nest";
import * as Nest from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { ExpressAdapter } from "@nestjs/platform-express";
import { FastifyAdapter } from "@nestjs/platform-fastify";
import * as Swagger from "@nestjs/swagger";
import { createTRPCClient, httpBatchLink } from "@trpc/client";
import { z } from "zod";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { httpClient } from "../../support/clients.ts";
import { inRepo } from "../../support/processes.ts";
import { bearer, INFO, post } from "../../support/servers.ts";
import { read } from "../../support/wire.ts";
import { copyExample, textOf, TSC } from "../support/examples.ts";
import { launch, NODE24, run } from "../support/programs.ts";

const NEW = { customer: "a@example.com", cents: 500 };
const ADAPTERS = { Express: ExpressAdapter, Fastify: FastifyAdapter };

const example = await copyExample("nest");
afterAll(example.remove);
const samples = [...(await textOf("docs/guides/nest.md")).matchAll(/^```ts ignore\n(.*?)^```/gms)];
for (const [index, [, sample]] of samples.entries()) {
  await writeFile(example.path(`src/sample-${index}.ts`), sample);
}
await cp(inRepo("examples/fastify/src/kit-plugin.ts"), example.path("src/kit-plugin.ts"));
await run(TSC, ["-p", example.folder]);

describe("the Nest example", () => {
  let server: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => void (server = await launch(NODE24, [example.path("dist/main.js")], { PORT: "0" })));
  afterAll(() => server?.close());

  /** Each gives a call's data, or its error. */
  const SURFACES = {
    async MCP(token: string, name: string, args: object) {
      const client = await httpClient("modern", `${server.url}/mcp`, { token });
      const { structuredContent } = await client.callTool({ name: `invoices_${name}`, arguments: args });
      await client.close();
      return structuredContent.data ?? structuredContent.error;
    },
    tRPC(token: string, name: string, args: object) {
      const client = createTRPCClient({
        links: [httpBatchLink({ url: `${server.url}/trpc`, headers: bearer(token) })],
      });
      const procedure = client[`invoices${name[0].toUpperCase()}${name.slice(1)}`];
      return procedure[name === "get" ? "query" : "mutate"](args)
        .then(({ data }) => data, (error) => error.data.kit);
    },
  };

  for (const [surface, call] of Object.entries(SURFACES)) {
    it(`serves marked routes over ${surface}, through the interceptor, on the data that REST has`, async () => {
      const made = await call("ada-token", "create", NEW);
      expect(made).toEqual({ ...NEW, id: expect.any(String), paid: false });
      expect(await call("bo-token", "get", { id: made.id })).toEqual(made);
      const rest = await read(fetch(`${server.url}/v1/invoices/${made.id}`, { headers: bearer("bo-token") }));
      expect(rest.body).toEqual(made);
    });

    it(`runs the guard and the pipe over ${surface}`, async () => {
      expect(await call("bo-token", "create", NEW)).toMatchObject({ code: "FORBIDDEN" });
      expect(await call("ada-token", "create", { ...NEW, customer: "nobody" }))
        .toMatchObject({
          code: "INVALID_INPUT",
          message: expect.stringContaining("customer must be an email"),
        });
    });

    it(`does not reach an unmarked route over ${surface}, even by an id that spells its path`, async () => {
      expect(await call("ada-token", "get", { id: "export" })).toMatchObject({ code: "NOT_FOUND" });
    });
  }

  it("lists only the marked routes, and asks before it pays", async () => {
    const asked: string[] = [];
    const client = await httpClient("modern", `${server.url}/mcp`, {
      token: "ada-token",
      elicit: ({ message }) => (asked.push(message), { action: "accept", content: { confirm: true } }),
    });
    const { tools } = await client.listTools();
    expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]).sort())
      .toEqual([["invoices_create", false], ["invoices_get", true], ["invoices_pay", false]]);
    const { id } = await SURFACES.MCP("ada-token", "create", NEW);
    const paid = await client.callTool({ name: "invoices_pay", arguments: { id } });
    expect([paid.structuredContent.data.paid, asked]).toEqual([true, [
      expect.stringContaining(`Pay ${id}?`),
    ]]);
    await client.close();
  });

  it("leaves its REST routes as they were", async () => {
    const url = `${server.url}/v1/invoices`;
    expect((await read(post(url, NEW, bearer("ada-token")))).status).toBe(201);
    expect((await read(fetch(`${url}/export`, { headers: bearer("bo-token") }))).body.customers)
      .toContain(NEW.customer);
    expect((await read(post(url, NEW))).body).toEqual({ statusCode: 401, message: "Unauthorized" });
  });
});

/** A module with one controller, whose methods are each given after their decorators. Node strips no decorators. */
function moduleOf(methods: Record<string, unknown[]>) {
  class ThingsController {}
  const { prototype } = ThingsController;
  for (const [name, parts] of Object.entries(methods)) {
    const value = Object.defineProperty(parts.at(-1), "name", { value: name });
    Object.defineProperty(prototype, name, Reflect.decorate(parts.slice(0, -1), prototype, name, { value }));
  }
  Nest.Controller("things")(ThingsController);
  return Reflect.decorate([Nest.Module({ controllers: [ThingsController] })], class {});
}

/** Gives a method its request and its response. */
function withExchange(prototype, name) {
  Reflect.defineMetadata("design:paramtypes", [Object, Object], prototype, name);
  Nest.Req()(prototype, name, 0);
  Nest.Res({ passthrough: true })(prototype, name, 1);
}

async function appOf(t, module, Adapter = ExpressAdapter, options?: object) {
  const app = await NestFactory.create(module, new Adapter(options), { logger: false, abortOnError: false });
  t.after(() => app.close());
  return app.setGlobalPrefix("v1");
}

const logger = { debug() {}, info() {}, warn() {}, error() {} };
const documentOf = (app) => Swagger.SwaggerModule.createDocument(app, new Swagger.DocumentBuilder().build());

async function kitOf(app, options = {}) {
  const capabilities = await capabilitiesFromNest(app, documentOf(app), options);
  await app.init();
  return createKit({ capabilities, principal: (auth) => auth?.token ?? "guest", logger });
}

for (const [adapter, Adapter] of Object.entries(ADAPTERS)) {
  describe(`a Nest app on ${adapter}, which does not listen`, () => {
    it("runs the example's guard, pipe and interceptor, and keeps its unmarked route", async (t) => {
      const app = await appOf(t, (await import(example.path("dist/app.module.js"))).AppModule, Adapter);
      const kit = await (await import(example.path("dist/kit.js"))).kitOf(app);
      await app.init();
      const call = (name, args, token = "ada-token") => kit.call(`invoices_${name}`, args, { token });
      const create = () => call("create", { ...NEW, idempotency_key: "k" });
      for (const { data } of [await create(), await create()]) {
        expect(data).toEqual({ ...NEW, id: "inv-1", paid: false });
      }
      await expect(call("create", NEW, "bo-token")).rejects.toMatchObject({ code: "FORBIDDEN" });
      await expect(call("create", { ...NEW, cents: 0 })).rejects.toThrow("cents must not be less than 1");
      await expect(call("get", { id: "export" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    });

    it("shows a route each caller's headers and no address, through middleware and filters", async (t) => {
      const filter = {
        catch: (_error, host) => host.switchToHttp().getResponse().status(409).send({ message: "Busy" }),
      };
      const app = await appOf(
        t,
        moduleOf({
          who: [Capability(), Nest.Get("who"), withExchange, (request) => {
            request.socket.setTimeout(1000);
            return {
              user: request.headers["x-user"],
              ip: request.ip ?? null,
              seen: (request.raw ?? request).seen,
              authorization: request.headers.authorization,
            };
          }],
          fail: [
            Capability(),
            Nest.Post("fail"),
            Nest.UseFilters(filter),
            () => Promise.reject(new Error("secret")),
          ],
        }),
        Adapter,
      );
      app.use((request, _response, next) => (request.seen = true, next()));
      const kit = await kitOf(app, { headers: (user) => Promise.resolve({ "x-user": user }) });
      const answers = await Promise.all(["ann", "bob"].map((token) => kit.call("things_who", {}, { token })));
      expect(answers.map(({ data }) => data)).toEqual(
        ["ann", "bob"].map((user) => ({ user, ip: null, seen: true })),
      );
      await expect(kit.call("things_fail", {})).rejects.toMatchObject({
        code: "CONFLICT",
        message: "The API returned 409: Busy",
      });
    });

    it("carries a DELETE's body, a large answer and an empty one", async (t) => {
      const body = Swagger.ApiBody({ schema: { type: "object", properties: { text: { type: "string" } } } });
      const kit = await kitOf(
        await appOf(
          t,
          moduleOf({
            echo: [
              Capability(),
              Nest.Delete("echo"),
              body,
              withExchange,
              ({ body }) => ({ text: body.text.repeat(100_000) }),
            ],
            none: [Capability(), Nest.Put("none"), Nest.HttpCode(204), () => {}],
          }),
          Adapter,
        ),
      );
      expect((await kit.call("things_echo", { text: "é🙂" })).data.text === "é🙂".repeat(100_000)).toBe(true);
      expect((await kit.call("things_none", {})).data).toBe(null);
    });

    it("tells a route that its caller has left, and a caller that the route has hung up", async (t) => {
      const caller = new AbortController();
      const closed = Promise.withResolvers();
      const kit = await kitOf(
        await appOf(
          t,
          moduleOf({
            slow: [Capability(), Nest.Get("slow"), withExchange, (_request, response) => {
              (response.raw ?? response).on("close", closed.resolve);
              caller.abort();
              return closed.promise;
            }],
            drop: [Capability(), Nest.Post("drop"), withExchange, (request) => void request.socket.destroy()],
          }),
          Adapter,
        ),
      );
      await expect(kit.call("things_slow", {}, undefined, { signal: caller.signal })).rejects.toThrow();
      await closed.promise;
      await expect(kit.call("things_drop", {}))
        .rejects.toMatchObject({
          message: expect.stringContaining("connection"),
          details: { outcome: "unknown" },
        });
    });
  });
}

describe("a Nest app on Fastify, behind a proxy", () => {
  it("serves MCP through the Fastify plugin, and fails a call that comes before its start", async (t) => {
    const module = moduleOf({
      ip: [Capability(), Nest.Get(), withExchange, ({ ip }) => ({ ip: ip ?? null })],
    });
    const app = await appOf(t, module, FastifyAdapter, { trustProxy: true });
    const capabilities = await capabilitiesFromNest(app, documentOf(app));
    const kit = createKit({ capabilities, principal: () => "guest", logger });
    await expect(kit.call("things_ip", {})).rejects.toMatchObject({ code: "UNAVAILABLE" });

    app.register((await import(example.path("dist/kit-plugin.js"))).kitPlugin(kit, INFO));
    await app.listen(0, "127.0.0.1");
    const client = await httpClient("modern", `${await app.getUrl()}/mcp`);
    expect((await client.callTool({ name: "things_ip" })).structuredContent.data).toEqual({ ip: null });
    await client.close();
  });
});

describe("@Capability", () => {
  it("declares what a capability can, and puts only its name in the document", async (t) => {
    const mark = Capability({
      name: "search",
      title: undefined,
      readOnly: true,
      scopes: ["things"],
      view: z.object({ shown: z.number() }),
      guard: (_input, { principal }) => principal === "ann" || { reason: "Only Ann may search" },
    });
    const summary = Swagger.ApiOperation({ summary: "Find things" });
    const app = await appOf(
      t,
      moduleOf({
        find: [mark, Swagger.ApiExtension("x-own", 1), summary, Nest.Post(), () => ({ shown: 1, hidden: 2 })],
      }),
    );
    expect(documentOf(app).paths["/v1/things"].post).toMatchObject({ "x-own": 1, "x-capability": "search" });
    const kit = await kitOf(app);
    expect(kit.list()).toMatchObject([{
      name: "search",
      title: "Find things",
      read_only: true,
      scopes: ["things"],
    }]);
    const search = (token) => kit.call("search", {}, { token, scopes: ["things"] });
    expect((await search("ann")).data).toEqual({ shown: 1 });
    await expect(search("bob")).rejects.toThrow("Only Ann may search");
  });

  it("throws on a misspelt field, and on a class", () => {
    expect(() => moduleOf({ pay: [Capability({ confrim: "Sure?" }), () => {}] }))
      .toThrow('Cannot define "things_pay": `confrim` is not one of its fields; did you mean `confirm`?');
    expect(() => Capability()(class {})).toThrow("it marks an instance method");
  });
});

describe("capabilitiesFromNest", () => {
  const body = Swagger.ApiBody({ type: class Bare {} });
  const upload = [
    Swagger.ApiConsumes("multipart/form-data"),
    Swagger.ApiBody({ schema: { type: "object" } }),
  ];
  const UNSERVABLE = {
    "the document has no route": [Nest.Get(), Swagger.ApiExcludeEndpoint()],
    "it has several routes": [Nest.All()],
    "an @Sse route": [Nest.Sse()],
    "the document shows no fields": [Nest.Post(), body],
    "its body is multipart/form-data": [Nest.Post(), ...upload],
  };
  for (const [reason, decorators] of Object.entries(UNSERVABLE)) {
    it(`stops the start where ${reason}`, async (t) => {
      const app = await appOf(t, moduleOf({ odd: [Capability(), ...decorators, () => {}] }));
      await expect(kitOf(app)).rejects.toThrow(`Cannot define "things_odd": ${reason}`);
    });
  }

  it("refuses two routes of one name, a misspelt option, and an app that has started", async (t) => {
    const route = (path) => [Capability({ name: "same" }), Nest.Get(path), () => {}];
    await expect(kitOf(await appOf(t, moduleOf({ a: route("a"), b: route("b") })))).rejects.toThrow(
      "a second method",
    );
    const app = await appOf(t, moduleOf({ a: route("a") }));
    await expect(kitOf(app, { header: {} })).rejects.toThrow("`header` is not an option");
    await expect(kitOf(await app.init())).rejects.toThrow("before app.listen() or app.init()");
  });
});
