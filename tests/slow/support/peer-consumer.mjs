// Copied into a project that has old peers. It uses each entry that loads one, and throws if any misbehaves.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { promisify } from "node:util";
import { createKit, defineCapability, withJsonSchema } from "@afford/chat-kit";
import { toAgentTools } from "@afford/chat-kit/agent";
import { defaultCard } from "@afford/chat-kit/card";
import { createKitApp } from "@afford/chat-kit/express";
import { registerKit, serveKitStdio } from "@afford/chat-kit/mcp";
import { skillOf } from "@afford/chat-kit/skills";
import { createTestClient } from "@afford/chat-kit/testing";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod/v4";

// zod gives its own JSON Schema from 4.2 on.
const described = (schema) =>
  schema["~standard"].jsonSchema ? schema : withJsonSchema(schema, z.toJSONSchema(schema));

const double = defineCapability({
  name: "double",
  title: "Double a number",
  readOnly: true,
  input: described(z.object({ value: z.number() })),
  view: described(z.number()),
  async execute({ value }, { progress }) {
    await progress({ message: "Doubling" });
    return { data: value * 2 };
  },
});
const kit = createKit({ resources: [], capabilities: [double], ctx: {}, principal: () => "me" });
const options = { name: "peers", version: "1.0.0", lint: false, card: defaultCard() };

async function checkMcp(transport, mode = "legacy") {
  const client = new Client({ name: "test", version: "1.0.0" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  assert.equal(client.getProtocolEra(), mode === "auto" ? "modern" : "legacy");
  assert.equal((await client.listTools()).tools[0].name, "double");
  for (const callOptions of [{}, { onprogress() {} }]) {
    const result = await client.callTool({ name: "double", arguments: { value: 21 } }, callOptions);
    assert.equal(result.structuredContent.data, 42);
  }
  await client.close();
}

async function checkHosts() {
  const app = createKitApp(kit, {
    ...options,
    skills: [skillOf(kit, { name: "sums", description: "Sums" })],
  });
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  assert.equal((await (await fetch(`${url}/api/kit/double?value=21`)).json()).data, 42);
  assert.equal((await (await fetch(`${url}/api/kit/openapi.json`)).json()).servers[0].url, "/api/kit");
  for (const mode of ["legacy", "auto"]) {
    await checkMcp(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)), mode);
    await checkMcp(
      new StdioClientTransport({ command: process.execPath, args: ["main.mjs", "stdio"] }),
      mode,
    );
  }
  const { stdout } = await promisify(execFile)("node_modules/.bin/chat-kit", [
    "skills",
    "list",
    `${url}/mcp`,
  ]);
  assert.match(stdout, /offered +sums/);
  await app.close();

  const own = new McpServer({ name: "own", version: "1.0.0" });
  registerKit(own, kit, options);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await own.connect(far);
  await checkMcp(near);
}

async function checkInProcess() {
  const { call, close } = await createTestClient(kit);
  assert.equal((await call("double", { value: 21 })).structuredContent.data, 42);
  await close();

  const [tool] = toAgentTools(kit);
  assert.deepEqual(z.toJSONSchema(tool.input).properties, { value: { type: "number" } });
  const result = await tool.execute(tool.input.parse({ value: 21 }), { ctx: {}, toolUseId: "u1" });
  assert.equal(result.artifact.data, 42);
}

if (process.argv[2] === "stdio") serveKitStdio(kit, options);
else {
  await checkHosts();
  await checkInProcess();
  console.log("ok");
}
