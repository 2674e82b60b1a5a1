import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { text } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import { markdown } from "../fixtures/skills.ts";
import { serve } from "./servers.ts";

/** The files of a skill whose every file says which version it is. */
export const version = (name: string, label: string, ...paths: string[]) =>
  Object.fromEntries([["SKILL.md", markdown(name, label)], ...paths.map((path) => [path, label])]);

/** A server on the plain SDK, whose skills a test may change at any moment, and which may lie about them. */
export async function serveSkills(skills: Record<string, Record<string, string>>) {
  const state = {
    skills,
    /** Changes the list as it goes on the wire, past the SDK's checks. */
    alterList: (_entries): unknown => undefined,
    beforeRead: (_path: string): unknown => undefined,
    needsToken: false,
    /** The `Authorization` of each request. */
    tokens: new Set<string | undefined>(),
  };
  const uriOf = (name, path) => `skill://${name}/${path.split("/").map(encodeURIComponent).join("/")}`;
  const entryOf = (name: string) =>
    state.skills[name] && {
      uri: uriOf(name, "SKILL.md"),
      frontmatter: { name, description: `About ${name}.` },
      resources: Object.entries(state.skills[name]).map(([path, content]) => ({
        uri: uriOf(name, path),
        digest: `sha256:${createHash("sha256").update(content).digest("hex")}`,
        size: Buffer.byteLength(content),
      })),
    };
  const source = {
    list: () => Promise.resolve({ skills: Object.keys(state.skills).map(entryOf) }),
    get: (uri) => Promise.resolve(entryOf(new URL(uri).host)),
    async read(uri) {
      const { host, pathname } = new URL(uri);
      const path = decodeURIComponent(pathname.slice(1));
      const text = await state.beforeRead(path) ?? state.skills[host]?.[path];
      return typeof text === "string" ? { text } : undefined;
    },
  };
  const handler = createMcpHandler(() =>
    new McpServer({ name: "plain", version: "1" }, { extensions: [new SkillsExtension({ source })] })
  );
  const server = await serve(async (request, response) => {
    state.tokens.add(request.headers.authorization);
    const { method, headers } = request;
    if (state.needsToken && !headers.authorization) return void response.writeHead(401).end();
    const reply = await handler.fetch(
      new Request("http://localhost/", { method, headers, body: await text(request) || undefined }),
    );
    let body = await reply.text();
    if (body.includes('"skills":[')) {
      const message = JSON.parse(body);
      state.alterList(message.result.skills);
      body = JSON.stringify(message);
    }
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "text/plain" })
      .end(body);
  });
  return Object.assign(state, { url: `${server.url}/mcp`, close: server.close });
}
