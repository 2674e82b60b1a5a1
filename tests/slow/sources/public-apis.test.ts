// Large OpenAPI documents as their makers publish them, called against a stand-in.
import { readFileSync } from "node:fs";
import { createTestClient } from "@afford/chat-kit/testing";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { kitOverStandIn } from "../../support/rest-api.ts";

const documentOf = (path: string) =>
  JSON.parse(readFileSync(inRepo(`tests/slow/node_modules/${path}`), "utf8"));

/** The simplest value that an advertised schema takes. */
function sampleOf(schema) {
  const { type, enum: choices, format, minimum, minLength = 1, minItems = 0, required = [] } =
    schema.anyOf?.[0] ?? schema;
  if (choices) return choices[0];
  if (type === "object") {
    const { properties } = schema.anyOf?.[0] ?? schema;
    return Object.fromEntries(required.map((key) => [key, sampleOf(properties[key])]));
  }
  if (type === "array") {
    return Array.from({ length: minItems }, () => sampleOf((schema.anyOf?.[0] ?? schema).items));
  }
  const formats = {
    "date-time": "2026-01-02T03:04:05Z",
    date: "2026-01-02",
    uri: "https://example.com/",
    email: "a@example.com",
  };
  return { integer: minimum ?? 1, number: minimum ?? 1, boolean: true }[type] ?? formats[format] ??
    "a".repeat(minLength || 1);
}

const APIS = {
  "GitHub's, in 3.0": {
    path: "@octokit/openapi/generated/api.github.com.json",
    least: 1200,
    leftOut: ["repos_upload_release_asset"],
  },
  "GitBook's, in 3.1": {
    path: "@gitbook/api/spec/openapi.json",
    least: 300,
    leftOut: [],
    // Each operation that takes rich text costs half a second at start-up, so one stands for them all.
    skip: /^(?!post_comment_in_space$).*(comment|translation|change_request|agent_|stream_ai)/,
  },
};

for (const [name, { path, least, leftOut, skip }] of Object.entries(APIS)) {
  describe(`a public API: ${name}`, () => {
    const operations = new Map();
    let over: Awaited<ReturnType<typeof kitOverStandIn>>;
    beforeAll(async () => {
      const include = (operation) =>
        !skip?.test(operation.name) && !!operations.set(operation.name, operation);
      over = await kitOverStandIn(documentOf(path), { include });
    });
    afterAll(() => over?.close());

    it("has a tool for each operation that takes no file, which an MCP client lists", async () => {
      const client = await createTestClient(over.kit);
      const { tools } = await client.mcp.listTools().finally(client.close);
      expect([tools.length > least, over.findings.map(({ subject }) => subject)]).toEqual([true, leftOut]);
      expect(JSON.stringify(tools.map(({ inputSchema }) => inputSchema))).not.toContain('"$ref":"#');
    });

    it("sends each operation to its own method and path", async () => {
      const refused = [];
      for (const { name, input_schema } of over.kit.list()) {
        const request = await over.sent(name, sampleOf(input_schema)).catch(({ message }) =>
          void refused.push(`${name}: ${message}`)
        );
        const { method, path } = operations.get(name);
        if (request) {
          expect(request.line).toMatch(
            new RegExp(`^${method} /v1${path.replace(/\{.*?\}/g, "[^/?]+")}(\\?|$)`),
          );
        }
      }
      // The samples heed no pattern.
      expect(refused.filter((line) => !/pattern|format/.test(line))).toEqual([]);
      expect(refused.length).toBeLessThan(least / 20);
    });

    if (skip) return;
    it("opens an issue as GitHub's docs show it", async () => {
      const issue = { title: "Found a bug", labels: ["bug"], milestone: null };
      const { line, body } = await over.sent("issues_create", { owner: "octo", repo: "hello", ...issue });
      expect([line, JSON.parse(body)]).toEqual(["POST /v1/repos/octo/hello/issues", issue]);
    });
  });
}
