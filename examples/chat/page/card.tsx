/** @jsxRuntime automatic */
/** @jsxImportSource react */
/** @jsxImportSourceTypes @types/react */
// Draws a tool's result. The card's HTML, and the calls that its buttons make, go over MCP.
import { type MCPAppMetadata, MCPAppRenderer, type MCPAppResource } from "@ai-sdk/react";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { type DynamicToolUIPart, getToolName, type ToolUIPart } from "ai";
// @ts-types="@types/react"
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { onCancel, whenFree } from "./waits.ts";

// A client that declares MCP Apps may confirm writes, so never give this client's tools to a model.
const client = new Client({ name: "expenses-chat", version: "1.0.0" }, {
  // In the older protocol, which is the default, a cancelled call keeps its connection.
  versionNegotiation: { mode: "auto" },
  capabilities: {
    extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
  },
});
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location.href)));
const { tools } = await client.listTools();

/** The sandbox needs an origin of its own. On one machine, the other name for loopback gives it one. */
const sandboxUrl = new URL("/sandbox.html", location.href);
sandboxUrl.hostname = location.hostname === "localhost" ? "127.0.0.1" : "localhost";

interface CardProps {
  part: ToolUIPart | DynamicToolUIPart;
  /** The card reports what the person did in it, for the model to read. */
  onReport(text: string): void;
  /** The card sends a chat message on the person's behalf. */
  onSay(text: string): void;
}

/** The card of one tool call. */
export function Card({ part, onReport, onSay }: CardProps): ReactNode {
  const [height, setHeight] = useState<number | undefined>(0);
  const name = getToolName(part);
  const hostContext = useMemo(() => ({
    theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" as const : "light" as const,
    locale: navigator.language,
    toolInfo: { tool: tools.find((tool) => tool.name === name) },
  }), [name]);

  const container = useRef<HTMLDivElement>(null);
  const latestWait = useRef<AbortController>(undefined);
  useEffect(() => onCancel(container.current!, () => latestWait.current?.abort()), []);

  function callTool(call: Parameters<Client["callTool"]>[0]): Promise<unknown> {
    if (!call.name.endsWith("_wait")) return client.callTool(call);
    const { signal } = latestWait.current = new AbortController();
    return whenFree(() => client.callTool(call, { signal }));
  }

  return (
    <div ref={container}>
      <MCPAppRenderer
        part={part}
        sandbox={{ url: sandboxUrl, title: `Card of ${name}`, style: { height } }}
        loadResource={loadCard}
        hostContext={hostContext}
        handlers={{
          allowedTools: tools.map((tool) => tool.name),
          callTool,
          onSizeChange: (size) => setHeight(size.height),
          updateModelContext: (message) => onReport(textOf(message)),
          sendMessage: (message) => onSay(textOf(message)),
        }}
      />
    </div>
  );
}

async function loadCard({ resourceUri: uri, mimeType }: MCPAppMetadata): Promise<MCPAppResource> {
  const { contents: [page] } = await client.readResource({ uri });
  return { uri, mimeType, html: "text" in page ? page.text : "" };
}

function textOf(message: unknown): string {
  return (message as { content: { text: string }[] }).content.map(({ text }) => text).join("\n");
}
