import { describe, expect, it } from "#testing";
import { manifestOf } from "@afford/chat-kit";
import { openApiOf, STATUS_BY_CODE } from "@afford/chat-kit/http";
import { createRemoteKit } from "@afford/chat-kit/remote";
import { Ajv2020 } from "ajv/dist/2020.js";
import { createLibrary } from "../../fixtures/library.ts";
import { createParcels } from "../../fixtures/parcels.ts";

const INFO = { title: "Library", version: "1.0.0" };
const kit = createLibrary();
const document = JSON.parse(JSON.stringify(openApiOf(kit, INFO)));
const { paths, components } = document;

type Parameter = { name: string; $ref?: string };
const parametersOf = (operation: { parameters: Parameter[] }) =>
  Object.fromEntries(
    operation.parameters
      .map((one) => one.$ref ? components.parameters[one.$ref.split("/").pop()!] : one)
      .map((one) => [one.name, one]),
  );

describe("the OpenAPI document", () => {
  it("has every default path and route, and no GET for a write", () => {
    const methods = Object.keys(paths).map((path) => [path, Object.keys(paths[path]).join()]);
    expect(Object.fromEntries(methods)).toEqual({
      "/manifest": "get",
      "/openapi.json": "get",
      "/book_get": "get,post",
      "/book_list": "get,post",
      "/book_lend": "post",
      "/book_extend": "post",
      "/search": "get,post",
      "/discard": "post",
      "/classify": "post",
      "/books": "get",
      "/books/search": "get",
      // OpenAPI allows one spelling of a path, so `/books/:isbn` is here too.
      "/books/{id}": "get,patch,delete",
      "/books/{id}/loans/{to}": "put",
    });
    expect(parametersOf(paths["/books/{id}"].delete).id).toMatchObject({ in: "path", required: true });
  });

  it("gives a list a total, and a bulk call neither a total nor an ETag", () => {
    const { paths, components: { schemas } } = openApiOf(createParcels(), INFO);
    expect(schemas["parcel_list.result"].allOf[1].properties.total).toMatchObject({ type: "integer" });
    expect(schemas["parcel_send_many.result"].allOf[1].properties.total).toBeUndefined();
    expect(paths["/parcel_send_many"].post.responses[200].headers.ETag).toBeUndefined();
  });

  it("puts each argument in the path, the query or the body, once", () => {
    const lend = paths["/books/{id}/loans/{to}"].put;
    expect(parametersOf(lend)).toMatchObject({ id: { in: "path" }, to: { in: "path" } });
    expect(Object.keys(lend.requestBody.content["application/json"].schema.properties))
      .toEqual(["days", "if_version"]);
    expect(parametersOf(paths["/books/{id}"].delete).copies).toMatchObject({ in: "query", required: false });
  });

  it("asks for JSON where a query string has no other form for a value", () => {
    const { range, order, author, tags } = parametersOf(paths["/search"].get);
    expect(range.style).toBe("deepObject");
    expect(tags.schema.type).toBe("array");
    for (const nested of [order, author]) expect(Object.keys(nested.content)).toEqual(["application/json"]);
  });

  it("has every error and header", () => {
    const { post } = paths["/classify"];
    for (const status of [...Object.values(STATUS_BY_CODE), 413, 415]) {
      expect(post.responses[status!]).toEqual({ $ref: `#/components/responses/Error${status}` });
    }
    expect(Object.keys(parametersOf(post))).toEqual(["x-kit-wrap", "traceparent", "Idempotency-Key"]);
    expect(Object.keys(parametersOf(paths["/search"].post))).toEqual(["x-kit-wrap", "traceparent"]);
    expect(Object.keys(post.responses[200].headers)).toEqual(["Content-Disposition"]);
    expect(Object.keys(components.responses.Error401.headers)).toEqual(["WWW-Authenticate"]);
    expect(post.security).toEqual([{ bearer: ["topics:write"] }]);
  });

  it("has If-Match and 412 on a transition, and ETag on a record", () => {
    const { get, patch } = paths["/books/{id}"];
    expect(parametersOf(patch)["If-Match"]).toMatchObject({ in: "header" });
    expect(patch.responses[412]).toEqual({ $ref: "#/components/responses/Error412" });
    expect(components.responses.Error412.description).toContain("If-Match");
    expect([parametersOf(get)["If-Match"], get.responses[412]]).toEqual([undefined, undefined]);
    for (const { responses } of [get, patch]) expect(Object.keys(responses[200].headers)).toContain("ETag");
  });

  it("describes what calls really answer, recursive views too", async () => {
    const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ components }, "api");
    for (const [name, args] of Object.entries({ book_get: { id: "b1" }, book_list: {}, search: {} })) {
      const matches = ajv.getSchema(`api#/components/schemas/${name}.result`)!;
      const result = JSON.stringify(await kit.call(name, args, { token: "admin" }));
      expect([name, matches(JSON.parse(result))]).toEqual([name, true]);
      expect(matches(JSON.parse(result.replace(/"crime"|10(?=})/, "false")))).toBe(false);
    }
  });

  it("is the same for a remote kit", () => {
    const manifest = JSON.parse(JSON.stringify(manifestOf(kit)));
    expect(openApiOf(createRemoteKit({ manifest, call: () => Promise.reject() }), INFO)).toEqual(document);
  });
});
