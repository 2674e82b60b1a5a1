import { createKit } from "@afford/chat-kit";
import { openApiOf } from "@afford/chat-kit/http";
import { capabilitiesFromOpenApi } from "@afford/chat-kit/openapi";
import { createTestClient } from "@afford/chat-kit/testing";
import { afterEach, describe, expect, it } from "#testing";
import { count, invoices } from "../../fixtures/invoices.ts";
import { body, documentOf, integer, param, ref, string } from "../../support/openapi-documents.ts";
import { refusal } from "../../support/promises.ts";
import { seeded } from "../../support/random.ts";
import { kitOverStandIn } from "../../support/rest-api.ts";
import { serveKit } from "../../support/servers.ts";

const PETS = documentOf({
  "/pets/{id}": {
    parameters: [{ $ref: "#/components/parameters/Id" }],
    get: { operationId: "getPet", summary: "Read a pet" },
    put: {
      operationId: "pets/update",
      parameters: [param("query", "dry-run", { type: "boolean" }), param("header", "X-Trace")],
      ...body({ allOf: [ref("Pet"), { properties: { id: integer, idempotency_key: string } }] }),
    },
  },
  "/files/{folder}/{name}.txt": { delete: {} },
}, {
  parameters: { Id: param("path", "id") },
  schemas: {
    Pet: {
      type: "object",
      additionalProperties: false,
      required: ["name", "created"],
      properties: {
        name: { ...string, pattern: "^\\p{Alpha}+\\_$", maxLength: 5 },
        created: { ...string, readOnly: true },
        kind: { ...string, enum: ["cat", "dog"], nullable: true },
        age: { ...integer, minimum: 0, exclusiveMinimum: true },
        mother: { allOf: [ref("Pet")], nullable: true },
      },
    },
  },
});

describe("capabilities from an OpenAPI document", () => {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((one) => one.close())));
  const keep = (one) => (open.push(one), one);
  const over = async (document = PETS, options = {}) => keep(await kitOverStandIn(document, options));
  const oneOperation = (operation: object, method = "post") =>
    over(documentOf({ "/a": { [method]: { operationId: "a", ...operation } } }, {}, "3.1.0"));

  it("ask before a DELETE, unless the author has chosen operations with `include`", async () => {
    const [name, args] = ["delete_files_by_folder_by_name_txt", { folder: "tax", name: "2026" }];
    const { kit, api } = await over();
    expect(kit.list().filter(({ confirms }) => confirms).map((info) => info.name)).toEqual([name]);
    const asked = await refusal(kit.call(name, args));
    expect([asked.code, asked.message, api.requests])
      .toEqual(["CONFIRMATION_REQUIRED", "Send DELETE /files/tax/2026.txt?", []]);
    await kit.call(name, asked.allowed_next_actions[0].args);
    expect(api.requests).toHaveLength(1);
    for (const include of [[name], () => true]) {
      expect((await (await over(PETS, { include })).sent(name, args)).line).toBe(
        "DELETE /v1/files/tax/2026.txt",
      );
    }
  });

  it("send no write that would lose an argument meant for an optional field", async () => {
    const { kit, api } = await oneOperation(body({ properties: { cents: integer } }));
    expect((await refusal(kit.call("a", { amount: 500 }))).message).toContain('did you mean "cents"?');
    expect(api.requests).toEqual([]);
    expect((await kit.call("a", { cents: 5, amount: 500 })).ignored).toEqual(["amount"]);
  });

  it("are named in snake_case, each differently, whatever `include` leaves out", async () => {
    const ids = [
      "getHTTPStatus",
      "listURLs",
      "list-pets",
      "List Pets",
      "2fa.enable",
      "créer",
      "一覧",
      `${"long_".repeat(14)}a`,
      `${"long_".repeat(14)}b`,
    ];
    const document = documentOf(
      Object.fromEntries(ids.map((operationId, at) => [`/p${at}/{petId}`, { get: { operationId } }])),
    );
    const before = structuredClone(document);
    const namesOf = async (include?) =>
      (await over(document, { include })).kit.list().map(({ name }) => name);
    const names = await namesOf();
    expect(names.slice(0, 7)).toEqual([
      "get_http_status",
      "list_urls",
      "list_pets",
      "list_pets_2",
      "get_2fa_enable",
      "creer",
      "get_p6_by_pet_id",
    ]);
    expect([new Set(names).size, names[8].length <= 64, document]).toEqual([9, true, before]);
    expect(await namesOf(["List Pets", "creer"])).toEqual(["list_pets_2", "creer"]);
    expect(await namesOf(({ path, method }) => method === "GET" && path.startsWith("/p3"))).toEqual([
      "list_pets_2",
    ]);
  });

  it("put each flat argument in its place, read as a model sends it", async () => {
    const { kit, sent } = await over();
    expect(kit.list().map(({ name, read_only, title }) => [name, read_only, title])).toEqual([
      ["get_pet", true, "Read a pet"],
      ["pets_update", false, "PUT /pets/{id}"],
      ["delete_files_by_folder_by_name_txt", false, "DELETE /files/{folder}/{name}.txt"],
    ]);
    expect(kit.get("pets_update").input_schema.required).toEqual(["id", "name"]);
    const pet = { name: "Tom", kind: null, age: "3", mother: { name: "Mia", kind: "CAT", mother: null } };
    const request = await sent("pets_update", {
      id: "a b/é",
      "dry-run": "true",
      "X-Trace": "t",
      body_id: 7,
      body_idempotency_key: "own",
      ...pet,
    });
    expect([request.line, request.headers["x-trace"], request.headers["content-type"]]).toEqual([
      "PUT /v1/pets/a%20b%2F%C3%A9?dry-run=true",
      "t",
      "application/json",
    ]);
    expect(JSON.parse(request.body)).toEqual({
      ...pet,
      age: 3,
      mother: { ...pet.mother, kind: "cat" },
      id: 7,
      idempotency_key: "own",
    });
  });

  it("refuse bad arguments by name, and send nothing", async () => {
    const { kit, api } = await over();
    const faults = [
      [{}, "name: required, expected a string"],
      [{ name: "Thomas" }, "name: String is too long (6 > 5)."],
      [{ name: "Tom", age: 0 }, "age: 0 is not greater than 0."],
      [{ name: "Tom", mother: { kind: "cat" } }, "mother.name: required, expected a string"],
      [
        { name: "Tom", "X-Trace": "a\r\nHost: evil" },
        "X-Trace: expected only printable ASCII, since it is sent as a header",
      ],
    ];
    for (const [args, message] of faults) {
      expect(await refusal(kit.call("pets_update", { id: "1", ...args }))).toMatchObject({
        code: "INVALID_INPUT",
        message,
      });
    }
    expect((await kit.call("get_pet", { id: "1", page: 2 })).ignored).toEqual(["page"]);
    expect(api.requests.map(({ line }) => line)).toEqual(["GET /v1/pets/1"]);
  });

  it("never let an argument change the host or climb out of its path", async () => {
    const urls = [];
    const fetch = (url: string) => (urls.push(new URL(url)), Promise.resolve(new Response()));
    const { kit, url } = await over(PETS, { fetch, include: () => true });
    const pieces = [
      "..",
      ".",
      "/",
      "\\",
      "%2e",
      "%2f",
      "?",
      "#",
      "@",
      "//other.example",
      ":",
      "a",
      " ",
      "\t",
      "\n",
      ";",
      "\ud800",
      "{name}",
      "$&",
    ];
    const { pick, times, int } = seeded(1);
    const text = () => times(int(4), () => pick(pieces)).join("");
    for (let round = 0; round < 400; round++) {
      await kit.call("delete_files_by_folder_by_name_txt", { folder: text(), name: text() })
        .catch(({ code }) => expect(code).toBe("INVALID_INPUT"));
    }
    expect([urls.length > 100, urls.length < 400]).toEqual([true, true]);
    for (const { origin, pathname, search, hash } of urls) {
      expect(origin + pathname + search + hash).toMatch(
        new RegExp(`^${url}/v1/files/[^/?#]+/[^/?#]+\\.txt$`),
      );
      expect(decodeURIComponent(pathname).split(/[/\\]/)).not.toContain("..");
    }
  });

  it("write lists and objects in a query as its style says", async () => {
    const [list, object] = [{ type: "array", items: string }, { type: "object" }];
    const parameters = [
      param("query", "tag", list),
      param("query", "ids", list, { explode: false }),
      param("query", "pipe", list, { style: "pipeDelimited" }),
      param("query", "filter", object, { style: "deepObject" }),
      param("query", "page[size]", integer),
      param("query", "none", { type: ["string", "null"] }),
      { in: "query", name: "$where", content: { "application/json": { schema: object } } },
    ];
    const { sent } = await oneOperation({ parameters }, "get");
    const args = {
      tag: ["a&b", "c"],
      ids: ["1", "2,3"],
      pipe: ["x", "y"],
      filter: { age: { gt: 1 } },
      page_size: 0,
      none: null,
      where: { a: 1 },
    };
    expect((await sent("a", args)).line).toBe(
      "GET /v1/a?tag=a%26b&tag=c&ids=1,2%2C3&pipe=x|y&filter%5Bage%5D%5Bgt%5D=1&page%5Bsize%5D=0&%24where=%7B%22a%22%3A1%7D",
    );
  });

  it("send a 64-bit id exactly, and refuse a number that has been rounded", async () => {
    const long = { ...integer, format: "int64" };
    const { kit, sent } = await oneOperation({
      parameters: [param("query", "id", long)],
      ...body({ properties: { owner: long, count: integer } }),
    });
    const big = "9007199254740993";
    expect(await sent("a", { id: big, owner: big })).toMatchObject({
      line: `POST /v1/a?id=${big}`,
      body: `{"owner":${big}}`,
    });
    expect(await sent("a", { id: "7", owner: "7" })).toMatchObject({
      line: "POST /v1/a?id=7",
      body: '{"owner":7}',
    });
    for (const args of [{ id: Number(big) }, { count: Number(big) }, { owner: `${big},"admin":1` }]) {
      expect((await refusal(kit.call("a", args))).code).toBe("INVALID_INPUT");
    }
  });

  it("show the own name of a field that is renamed, and take a string's unquoted choices", async () => {
    const { kit, sent } = await oneOperation(
      body({ properties: { "名前": string, size: { ...string, enum: [1, 2] } } }),
    );
    expect(kit.get("a").input_schema.properties.value.title).toBe("名前");
    expect((await sent("a", { value: "z", size: 1 })).body).toBe('{"名前":"z","size":"1"}');
  });

  it("send a form, text, and a body that is no plain object", async () => {
    const form = { properties: { amount: integer, tags: { type: "array" }, card: { type: "object" } } };
    const union = { oneOf: [{ properties: { a: string } }, { properties: { b: string } }] };
    const cases = [
      [
        body(form, "application/x-www-form-urlencoded"),
        { amount: 5, tags: ["a", "b"], card: { cvc: "1 2" } },
        "amount=5&tags=a&tags=b&card%5Bcvc%5D=1%202",
      ],
      [body(string, "text/plain"), { body: "é" }, "é"],
      [body({ type: "array", items: integer }), { body: [1] }, "[1]"],
      [body({ type: "object", additionalProperties: string }), { body: { any: "key" } }, '{"any":"key"}'],
      [body(union), { body: { b: "1" } }, '{"b":"1"}'],
      [body({ properties: { a: string } }), {}, "{}"],
      [
        { requestBody: { content: { "*/*": { schema: { properties: { a: string }, required: ["a"] } } } } },
        {},
        "",
      ],
    ];
    for (const [operation, args, expected] of cases) {
      expect((await (await oneOperation(operation)).sent("a", args)).body).toBe(expected);
    }
  });

  it("send the author's headers and effectKey, and never the caller's token or a header that they choose", async () => {
    const guarded = [
      "Host",
      "Authorization",
      "X-Forwarded-Host",
      "X-HTTP-Method-Override",
      "Idempotency-Key",
      "X-Key",
    ];
    const parameters = [...guarded, "X-Tenant"].map((name) =>
      param("header", name, string, { required: true })
    );
    const document = documentOf({
      "/a": { post: { operationId: "a", parameters }, get: { operationId: "b" } },
    }, {
      securitySchemes: { key: { type: "apiKey", in: "header", name: "x-key" } },
    });
    const { kit, api, sent } = await over(document, {
      headers: (user) => Promise.resolve({ "x-tenant": `of ${user}` }),
    });
    expect(Object.keys(kit.get("a").input_schema.properties)).toEqual(["X-Tenant", "idempotency_key"]);
    const { headers } = await sent("a", { "X-Tenant": "other" }, { token: "sam" });
    expect([headers["x-tenant"], headers.authorization, (await sent("b")).headers["idempotency-key"]])
      .toEqual(["of sam", undefined, undefined]);

    api.answer = (response) => response.destroy();
    await refusal(kit.call("a", { idempotency_key: "k" }));
    api.answer = (response) => response.end();
    await kit.call("a", { idempotency_key: "k" });
    const [first, retry] = api.requests.slice(-2).map(({ headers }) => headers["idempotency-key"]);
    expect([retry, first === headers["idempotency-key"]]).toEqual([first, false]);
  });

  it("leave out an operation that can't be served, with a finding, and stop no other", async () => {
    const { kit, findings } = await over(documentOf({
      "/upload": { post: body({}, "multipart/form-data") },
      "/outside": { post: body({ properties: { a: { $ref: "other.yaml#/A" } } }) },
      "/circle": { get: { parameters: [param("query", "a", ref("A"))] } },
      "/{a}": { get: { parameters: [param("path", "a", string, { style: "matrix" })] } },
      "/search": { get: body(string) },
      "/../admin": { get: {} },
      "@other.example/": { get: {} },
      "/broken": { $ref: "#/nothing" },
      "/fine": { get: { parameters: null, tags: "one", summary: 5 }, "x-note": 1 },
    }, { schemas: { A: ref("B"), B: ref("A") } }));
    expect(kit.list().map(({ name }) => name)).toEqual(["get_fine"]);
    expect(findings.map(({ subject, message }) => `${subject}: ${message}`)).toEqual([
      /^\/broken: it is left out, because its \$ref "#\/nothing" names nothing/,
      /^post_upload: .*multipart\/form-data/,
      /^post_outside: .*"other.yaml#\/A" names nothing in the document itself/,
      /^get_circle: .*leads only back to itself/,
      /^get_by_a: .*style matrix/,
      /^get_search: .*needs a body, which a GET can't have/,
      /^get_admin: .*no \. or \.\. as a segment/,
      /^get_other_example: .*must start with a slash/,
    ].map((pattern) => expect.stringMatching(pattern)));
  });

  it("answer with JSON, text, a file or nothing, which an MCP client takes", async () => {
    const { kit, api } = await over();
    const client = keep(await createTestClient(kit));
    const replies = [
      [
        200,
        "application/vnd.api+json",
        '\ufeff{"id":9007199254740993,"n":1e21,"s":"\\" 12345678901234567"}',
        { id: "9007199254740993", n: 1e21, s: '" 12345678901234567' },
      ],
      [200, "application/json", "not JSON", "not JSON"],
      [200, "application/json", "[]", []],
      [201, "text/csv; charset=utf-8", "é,1", "é,1"],
      [201, "application/json", "", { location: "/elsewhere" }],
      [303, "text/html", "", { location: "/elsewhere" }],
    ];
    for (const [status, type, text, data] of replies) {
      api.answer = (response) =>
        response.writeHead(status, { "content-type": type, location: "/elsewhere" }).end(text);
      expect((await client.call("get_pet", { id: "1" })).structuredContent.data).toEqual(data);
    }
    api.answer = (response) => response.writeHead(204).end();
    expect((await client.call("get_pet", { id: "1" })).structuredContent.data).toBe(null);
    api.answer = (response) => response.setHeader("content-type", "image/png").end(Uint8Array.from([255, 0]));
    expect((await kit.call("get_pet", { id: "1" })).attachments).toEqual([{
      mime_type: "image/png",
      base64: "/wA=",
    }]);
    api.answer = (response) => response.end(new Uint8Array(5 * 2 ** 20 + 1));
    expect((await refusal(kit.call("get_pet", { id: "1" }))).message).toContain("larger than 5 MiB");
    expect((await kit.call("pets_update", { id: "1", name: "Tom" })).data.omitted).toContain(
      "The change was made",
    );
  });

  it("hide a secret that the API repeats as a number, or with JSON's escapes", async () => {
    const headers = { "x-api-key": "abcd/efgh/1234", "x-account": "12345678" };
    const { kit, api } = await over(PETS, { headers });
    api.answer = (response) =>
      response.writeHead(403).end(String.raw`{"message":"Bad key abcd\/efgh\/1234","account":12345678}`);
    const { message, details } = await refusal(kit.call("get_pet", { id: "1" }));
    expect([message, details.body]).toEqual([
      "The API returned 403: Bad key ***",
      { message: "Bad key ***", account: "***" },
    ]);
  });

  it("give each status its code, with the API's words but none of its secrets", async () => {
    const { kit, api } = await over(PETS, { headers: { authorization: "Bearer sk-1234567890" } });
    const said = { message: "Bad key sk-1234567890", errors: [{ field: "name" }] };
    const failWith = (status: number, name = "get_pet") => {
      api.answer = (response) =>
        response.writeHead(status, { location: "/v1/pets/2", "retry-after": "5" }).end(JSON.stringify(said));
      return refusal(kit.call(name, { id: "1", name: "Tom" }));
    };
    const codes = {
      400: "INVALID_INPUT",
      402: "ENTITLEMENT",
      403: "FORBIDDEN",
      404: "NOT_FOUND",
      409: "CONFLICT",
      422: "INVALID_INPUT",
      429: "RATE_LIMITED",
    };
    for (const [status, code] of Object.entries(codes)) {
      const message = `The API returned ${status}: Bad key ***; {"field":"name"}`;
      expect(await failWith(Number(status))).toMatchObject({
        code,
        message,
        details: { status: Number(status), retry_after: "5" },
      });
    }
    for (
      const [status, code] of Object.entries({
        401: "INTERNAL",
        307: "INTERNAL",
        500: "INTERNAL",
        503: "UNAVAILABLE",
      })
    ) {
      const error = await failWith(Number(status));
      expect([error.code, error.details.outcome, JSON.stringify(error).includes("Bad key")]).toEqual([
        code,
        undefined,
        false,
      ]);
    }
    const { code, details } = await failWith(504, "pets_update");
    expect([code, details.outcome, api.logged.at(-1)]).toMatchObject(["INTERNAL", "unknown", {
      callId: details.error_id,
      status: 504,
    }]);
    expect(api.requests.filter(({ line }) => line.endsWith("/2"))).toEqual([]);
  });

  it("don't know the outcome of a write that times out, and stop a read whose caller leaves", async () => {
    const slow = await over(PETS, { timeoutMs: 30 });
    slow.api.answer = () => {};
    expect(await refusal(slow.kit.call("pets_update", { id: "1", name: "Tom" }))).toMatchObject({
      code: "INTERNAL",
      details: { outcome: "unknown" },
    });
    expect(await refusal(slow.kit.call("get_pet", { id: "1" }))).toMatchObject({
      code: "UNAVAILABLE",
      message: "The API did not respond within 30 ms",
    });

    const [{ kit, api }, caller] = [await over(), new AbortController()];
    api.answer = () => caller.abort();
    expect((await refusal(kit.call("get_pet", { id: "1" }, undefined, { signal: caller.signal }))).kind).toBe(
      "aborted",
    );
  });

  it("call a kit through its own document", async () => {
    const { kit: owner, world } = invoices();
    const { api } = keep(await serveKit(owner));
    const capabilities = capabilitiesFromOpenApi(openApiOf(owner, { title: "Invoices", version: "1" }), {
      baseUrl: api,
      headers: (user) => ({ authorization: `Bearer ${user}` }),
    });
    const kit = createKit({ capabilities, ctx: {}, principal: (auth) => auth?.token });
    const call = (name, args) => kit.call(name, args, { token: "ada" });
    expect([capabilities.findings, owner.list().filter(({ name }) => !kit.get(name))]).toEqual([[], []]);
    expect((await call("invoice_get", { id: "i2" })).data).toMatchObject({ id: "i2", state: "sent" });
    expect((await refusal(call("invoice_get", { id: "i9" }))).code).toBe("NOT_FOUND");
    const asked = await refusal(call("invoice_settle", { id: "i2" }));
    const { confirm_token } = asked.details.body.error.allowed_next_actions[0].args;
    expect((await call("invoice_settle", { id: "i2", body_confirm_token: confirm_token })).data.state).toBe(
      "paid",
    );
    expect(count(world, "execute")).toBe(1);
  });

  it("throw at start-up on a wrong document or option", () => {
    const baseUrl = "https://api.example.com";
    const mistakes = [
      ["openapi: 3.1.0", { baseUrl }, "pass the parsed object"],
      [PETS, { baseUrl: "api.example.com" }, "`baseUrl` must be an http or https URL"],
      [PETS, { baseUrl: `${baseUrl}?key=secret` }, "with no password or query"],
      [PETS, { baseUrl, includes: [] }, "did you mean `include`?"],
      [PETS, { baseUrl, include: ["getPets"] }, 'did you mean "get_pet"?'],
      [PETS, { baseUrl, include: "getPet" }, "a list or a function"],
    ];
    for (const [document, options, message] of mistakes) {
      expect(() => capabilitiesFromOpenApi(document, options)).toThrow(message);
    }
  });
});
