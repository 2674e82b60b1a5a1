import { capabilitiesFromOpenApi } from "@afford/chat-kit/openapi";
import { afterEach, describe, expect, it } from "#testing";
import { body, documentOf, integer, param, ref, string } from "../../support/openapi-documents.ts";
import { refusal } from "../../support/promises.ts";
import { kitOverStandIn } from "../../support/rest-api.ts";

const FORM = "application/x-www-form-urlencoded";
const list = { type: "array", items: string };

describe("a request to a REST API", () => {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((one) => one.close())));
  const over = async (
    document,
    options = {},
  ) => (open.push(await kitOverStandIn(document, options)), open.at(-1));
  const one = (operation: object, { schemas = {}, version = "3.1.0", method = "post", ...options } = {}) =>
    over(
      documentOf({ "/a": { [method]: { operationId: "a", ...operation } } }, { schemas }, version),
      options,
    );
  const swagger = (parameters: object[], path = "/a", more = {}) =>
    over({
      swagger: "2.0",
      consumes: [FORM],
      paths: { [path]: { post: { operationId: "a", parameters } } },
      ...more,
    });
  const expectSentAsGiven = async ({ sent }, args) =>
    expect(JSON.parse((await sent("a", args)).body)).toEqual(args);

  it("writes each field of a form as its `encoding` says", async () => {
    const cases = [
      [{ style: "deepObject", explode: true }, ["a", "b"], "v%5B0%5D=a&v%5B1%5D=b"],
      [{ explode: false }, ["a", "b,c"], "v=a,b%2Cc"],
      [{ style: "spaceDelimited" }, ["a", "b"], "v=a%20b"],
      [{ style: "pipeDelimited" }, ["a", "b"], "v=a|b"],
      [{ style: "form" }, { x: 1 }, "x=1"],
      [{ contentType: "application/json" }, { x: 1 }, "v=%7B%22x%22%3A1%7D"],
      [{ contentType: "application/json", explode: true }, ["a", "b"], "v=a&v=b"],
      [{ explode: false }, null, "v="],
    ];
    for (const [v, value, text] of cases) {
      const { sent } = await one(body({ properties: { v: {} } }, FORM, { encoding: { v } }));
      expect((await sent("a", { v: value })).body).toBe(text);
    }
    const map = await one(
      body({ additionalProperties: list }, FORM, { encoding: { v: { explode: false } } }),
    );
    expect((await map.sent("a", { body: { v: ["a", "b"] } })).body).toBe("v=a,b");
  });

  it("writes a Swagger 2.0 list as its `collectionFormat` says, wherever it is", async () => {
    const formats = [[undefined, ","], ["csv", ","], ["ssv", " "], ["tsv", "\t"], ["pipes", "|"]];
    const value = ["a", "b"];
    for (const [collectionFormat, between] of formats) {
      const { sent } = await swagger(
        ["path", "query", "header", "formData"].map((name) => ({
          in: name,
          name,
          ...list,
          collectionFormat,
        })),
        "/{path}",
      );
      const { line, headers, body } = await sent("a", {
        path: value,
        query: value,
        header: value,
        formData: value,
      });
      const text = value.join(between);
      expect([line, headers.header, body].map(decodeURIComponent))
        .toEqual([`POST /v1/${text}?query=${text}`, text, `formData=${text}`]);
    }
    const { sent } = await swagger([{ in: "formData", name: "v", ...list, collectionFormat: "multi" }]);
    expect((await sent("a", { v: value })).body).toBe("v=a&v=b");
  });

  it("needs a required `formData` field, even a shared one", async () => {
    const to = { in: "formData", name: "to", required: true, ...string };
    for (const parameter of [to, { $ref: "#/parameters/to" }]) {
      const { kit } = await swagger([parameter], "/a", { parameters: { to } });
      expect((await refusal(kit.call("a", {}))).message).toBe("to: required, expected a string");
    }
  });

  it("is made from a document whose version is a number", async () => {
    const { sent } = await swagger([{ in: "formData", name: "v", ...string }], "/a", { swagger: 2 });
    expect((await sent("a", { v: "1" })).body).toBe("v=1");
    const { kit } = await one(
      body({ properties: { v: { ...integer, minimum: 0, exclusiveMinimum: true } } }),
      { version: 3 },
    );
    expect((await refusal(kit.call("a", { v: 0 }))).code).toBe("INVALID_INPUT");
    expect(() => capabilitiesFromOpenApi({ swagger: 1.2 }, { baseUrl: "http://localhost" })).toThrow(
      '`swagger` is "1.2"',
    );
  });

  it("labels a patch as what it is", async () => {
    const [patch, merge] = ["application/json-patch+json", "application/merge-patch+json"];
    const steps = [{ op: "remove", path: "/x" }];
    const cases = [
      [[patch, merge], { type: "object" }, { x: 1 }, merge],
      [[patch, "application/json"], { type: "object" }, { x: 1 }, "application/json"],
      [[merge, patch], { type: "array" }, steps, patch],
      [[patch], { type: "object" }, steps, patch],
    ];
    for (const [types, schema, value, type] of cases) {
      const content = Object.fromEntries(types.map((type) => [type, { schema }]));
      const { sent } = await one({ requestBody: { content } }, { method: "patch" });
      const { headers, body } = await sent("a", { body: value });
      expect([headers["content-type"], JSON.parse(body)]).toEqual([type, value]);
    }
  });

  it("has the fields of a subtype, whether it is mapped, inherited or listed", async () => {
    const subtypes = {
      Cat: { allOf: [ref("Pet"), { properties: { lives: integer, friend: ref("Pet") } }] },
      Lion: { allOf: [ref("Cat"), { properties: { mane: string } }] },
      Dog: { allOf: [ref("Pet"), { properties: { bark: string } }] },
    };
    const Pet = { type: "object", required: ["kind"], properties: { kind: string } };
    const cat = { kind: "Cat", lives: 9, friend: { kind: "Dog", bark: "loud" } };
    for (const mapping of [undefined, { Cat: "#/components/schemas/Cat", Dog: "Dog" }]) {
      const schemas = { ...subtypes, Pet: { ...Pet, discriminator: { propertyName: "kind", mapping } } };
      await expectSentAsGiven(await one(body(ref("Pet")), { schemas }), cat);
      const nested = await one(body({ properties: { pets: { type: "array", items: ref("Pet") } } }), {
        schemas,
      });
      await expectSentAsGiven(nested, { pets: [cat, { kind: "Lion", mane: "long" }] });
      const { kit } = await one(body(ref("Cat")), { schemas });
      expect(Object.keys(kit.get("a").input_schema.properties))
        .toEqual(["kind", "lives", "friend", "mane", "idempotency_key"]);
    }
    const schemas = { ...subtypes, Pet: { ...Pet, oneOf: [ref("Cat"), ref("Dog")] } };
    await expectSentAsGiven(
      await one(body({ properties: { cat: ref("Cat"), pet: ref("Pet") } }), { schemas }),
      { cat, pet: cat },
    );
  });

  it("has the null that clears a nullable field", async () => {
    const schemas = { Owner: { type: "object", properties: { name: string } } };
    const properties = {
      all: { type: "object", nullable: true, allOf: [ref("Owner")] },
      one: { type: "object", nullable: true, oneOf: [ref("Owner")] },
      ref: { type: "object", nullable: true, ...ref("Owner") },
      text: { ...string, nullable: true },
    };
    for (const version of ["3.0.3", "3.1.0"]) {
      const api = await one(body({ properties }), { schemas, version });
      await expectSentAsGiven(api, { all: null, one: null, ref: null, text: null });
      await expectSentAsGiven(api, { all: { name: "Ada" } });
    }
  });

  it("keeps the type of an int-or-string", async () => {
    const api = await one(body({ properties: { port: { ...string, format: "int-or-string" } } }));
    for (const port of [9090, "9090", "http"]) await expectSentAsGiven(api, { port });
  });

  it("has any object for `properties: {}`, unless other fields are forbidden", async () => {
    const { sent } = await one(body({ type: "object", properties: {} }));
    expect([(await sent("a", { body: { any: 1 } })).body, (await sent("a")).body]).toEqual([
      '{"any":1}',
      "{}",
    ]);
    const { kit } = await one(body({ properties: {}, additionalProperties: false }));
    expect(Object.keys(kit.get("a").input_schema.properties)).toEqual(["idempotency_key"]);
  });

  it("has the undeclared fields of a body that allows them", async () => {
    for (const open of ["unevaluatedProperties", "x-kubernetes-preserve-unknown-fields"]) {
      const { sent } = await one(body({ properties: { name: string }, [open]: true }));
      expect((await sent("a", { body: { name: "x", any: 1 } })).body).toBe('{"name":"x","any":1}');
    }
  });

  it("has tuples and patterned keys as JSON Schema reads them", async () => {
    const properties = {
      row: { type: "array", prefixItems: [string], items: integer },
      pair: { type: "array", items: [string, integer], additionalItems: false },
      map: { type: "object", patternProperties: { "^s_": string }, additionalProperties: integer },
      only: { type: "object", patternProperties: { "^s_": string }, additionalProperties: false },
    };
    const api = await one(body({ properties }));
    await expectSentAsGiven(api, {
      row: ["1", 2],
      pair: ["1", 2],
      map: { s_a: "1", b: 2 },
      only: { s_a: "1" },
    });
    const faults = [{ row: ["a", "b"] }, { pair: ["a", 1, 2] }, { map: { s_a: [] } }, { map: { b: [] } }, {
      only: { b: "" },
    }];
    for (const args of faults) expect((await refusal(api.kit.call("a", args))).code).toBe("INVALID_INPUT");
  });

  it("has any URL where the format is `url`, and only text that matches a pattern", async () => {
    const api = await one(
      body({
        properties: { url: { ...string, format: "url" }, code: { ...string, pattern: "^[a-z]+-\\d{2,4}$" } },
      }),
    );
    await expectSentAsGiven(api, { url: "http://localhost:3000/cb", code: "ab-12" });
    for (const args of [{ url: "not a URL" }, { code: "ab-1" }]) {
      expect((await refusal(api.kit.call("a", args))).code).toBe("INVALID_INPUT");
    }
  });

  it("has an idempotency key that fits, and that is the same on a retry", async () => {
    const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
    const cases = [[{ format: "uuid" }, UUID], [{ maxLength: 36 }, UUID], [
      { maxLength: 32 },
      /^[\da-f]{32}$/,
    ], [{}, /^[\da-f]{64}$/]];
    for (const [schema, form] of cases) {
      const { kit, api } = await one({
        parameters: [param("header", "Idempotency-Key", { ...string, ...schema })],
      });
      api.answer = (response) => response.writeHead(500).end();
      for (const idempotency_key of ["k", "k", "other"]) await refusal(kit.call("a", { idempotency_key }));
      const [first, retry, other] = api.requests.map(({ headers }) => headers["idempotency-key"]);
      expect(first).toMatch(form);
      expect([retry, other === first]).toEqual([first, false]);
    }
  });

  it("offers the page that `Link` names as arguments, and never requests the link", async () => {
    const parameters = [
      param("query", "page", integer),
      param("query", "after"),
      param("query", "tag", list),
    ];
    const { kit, api, sent } = await over(
      documentOf({ "/lists/{id}": { get: { operationId: "a", parameters } } }),
    );
    const read = (link: string, args = {}) => {
      api.answer = (response) =>
        response.writeHead(200, { link, "content-type": "application/json" }).end("[]");
      return kit.call("a", { id: "x", ...args });
    };
    const link =
      '<?page=9>; title="a; rel=next"; rel=last, <http://localhost/by-id/7?tag=a,b&page=2&key=k>; rel="next x"';
    const { allowed_next_actions: [next] } = await read(link, { tag: ["a,b"], after: "old" });
    expect([next.capability, next.title, next.args]).toEqual(["a", "Next page", {
      id: "x",
      tag: ["a,b"],
      page: 2,
    }]);
    expect((await sent("a", next.args)).line).toBe("GET /v1/lists/x?page=2&tag=a%2Cb");
    expect((await read("<?after=007>; rel=next")).allowed_next_actions[0].args).toEqual({
      id: "x",
      after: "007",
    });

    const last = await read('<?page=1>; rel="prev"');
    expect([last.allowed_next_actions, last.attachments]).toEqual([[], undefined]);
    const undeclared = await read("<?marker=2>; rel=next");
    expect(undeclared.allowed_next_actions).toEqual([]);
    expect(atob(undeclared.attachments[0].base64)).toContain("There are more pages");
  });

  it("may have any method that fetch can send", async () => {
    const item = {
      options: { operationId: "a" },
      get: { operationId: "a" },
      query: body({ properties: { text: string } }),
      trace: {},
      additionalOperations: { PURGE: {} },
    };
    const requests = [];
    // Node 20's server does not know QUERY.
    const fetch = (_url, { method, body }) => {
      requests.push([method, body]);
      return Promise.resolve(new Response(null, { headers: { allow: "GET" } }));
    };
    const { kit, findings } = await over(documentOf({ "/a": item }, {}, "3.2.0"), { fetch });
    expect(kit.list().map(({ name, read_only }) => [name, read_only]))
      .toEqual([["a", true], ["a_2", true], ["query_a", true], ["purge_a", false]]);
    expect(findings.map(({ subject }) => subject)).toEqual(["trace_a"]);
    expect((await kit.call("a_2", {})).data).toEqual({ allow: "GET" });
    await kit.call("query_a", { text: "x" });
    await kit.call("purge_a", {});
    expect(requests).toEqual([["OPTIONS", undefined], ["QUERY", '{"text":"x"}'], ["PURGE", undefined]]);
  });

  it("has nothing that `omit` names", async () => {
    const operation = {
      parameters: ["query", "header"].map((place) => param(place, "token", string, { required: true })),
      ...body({ required: ["token"], properties: { token: string, text: string } }, FORM),
    };
    const { kit, sent, findings } = await one(operation, { omit: ["token", "tokn"] });
    expect(Object.keys(kit.get("a").input_schema.properties)).toEqual(["text", "idempotency_key"]);
    const request = await sent("a", { text: "hi", token: "mine" });
    expect([request.line, request.headers.token, request.body]).toEqual(["POST /v1/a", undefined, "text=hi"]);
    expect(findings.map(({ subject }) => subject)).toEqual(["tokn"]);
  });

  it("asks for a new sign-in after a 401 only if its headers depend on the caller", async () => {
    const own = { authorization: "Bearer sk-1234567890" };
    const cases = [[own, "INTERNAL"], [() => own, "INTERNAL"], [
      (user) => ({ authorization: user }),
      "UNAUTHENTICATED",
    ]];
    for (const [headers, code] of cases) {
      const { kit, api } = await one({}, { headers });
      api.answer = (response) => response.writeHead(401).end('{"message":"Bad key sk-123"}');
      const error = await refusal(kit.call("a", {}));
      expect([error.code, error.details.status, error.details.outcome]).toEqual([code, 401, undefined]);
      expect(JSON.stringify([error, api.logged])).not.toContain("sk-123");
    }
  });
});
