// Two operations of an existing REST API, as an MCP server on stdio.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createKit } from "@afford/chat-kit";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { capabilitiesFromOpenApi } from "@afford/chat-kit/openapi";
import { DOCUMENT, notesApi } from "./notes-api.ts";

const key = crypto.randomUUID();
const api = notesApi(key).listen(0, "127.0.0.1");
await once(api, "listening");

const capabilities = capabilitiesFromOpenApi(DOCUMENT, {
  baseUrl: `http://127.0.0.1:${(api.address() as AddressInfo).port}`,
  include: ["listNotes", "addNote"],
  headers: { "x-api-key": key },
});

serveKitStdio(createKit({ capabilities, ctx: {}, principal: () => "me" }), {
  name: "notes",
  version: "1.0.0",
});
