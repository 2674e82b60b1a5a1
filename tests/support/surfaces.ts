// Every way to reach a kit, behind one function, so that a test can hold them all to the same answers.
import { ChatKitError, type Kit, manifestOf } from "@afford/chat-kit";
import { toAgentTools, toAiSdkTools } from "@afford/chat-kit/agent";
import { createHttpHandler } from "@afford/chat-kit/http";
import { connectKit, createRemoteKit } from "@afford/chat-kit/remote";
import { type Era, ERAS, httpClient } from "./clients.ts";
import { bearer, post, serveKit } from "./servers.ts";
import { serveTrpc } from "./trpc.ts";

export interface Surface {
  /** The envelope or the error body, and a success's text. */
  call(name: string, args: unknown, token: string): Promise<{ body; text?: string }>;
  close(): Promise<unknown>;
}

export function direct(kit: Kit, close = (): Promise<unknown> => Promise.resolve()): Surface {
  return {
    call: (name, args, token) =>
      kit.call(name, args, { token }).then(
        (body) => ({ body, text: kit.describe(name, body) }),
        (error: ChatKitError) => ({ body: error.toJSON() }),
      ),
    close,
  };
}

/** MCP, with a client for each caller. */
export function mcp(
  connect: (token: string) => ReturnType<typeof httpClient>,
  close?: () => Promise<unknown>,
): Surface {
  const clients = new Map<string, ReturnType<typeof httpClient>>();
  return {
    async call(name, args, token) {
      if (!clients.has(token)) clients.set(token, connect(token));
      const result = await (await clients.get(token)!).callTool({ name, arguments: args as never });
      return { body: result.structuredContent, ...!result.isError && { text: result.content[0].text } };
    },
    async close() {
      for (const client of clients.values()) await (await client).close();
      await close?.();
    },
  };
}

/** An edge that serves a remote kit of `kit`. */
export async function serveEdge(kit: Kit, options = {}) {
  const owner = await serveKit(kit, { isEdge: (request) => request.headers.has("x-edge") });
  const remote = await connectKit({ baseUrl: owner.api, headers: { "x-edge": "1" } });
  const edge = await serveKit(remote, options);
  return { ...edge, remote, close: () => Promise.all([edge.close(), owner.close()]) };
}

/** The model gets the token, as the caller of every other surface does, so that their answers can be compared. */
const WITH_TOKEN = { confirmBy: "model" } as const;

const overMcp = (era: Era, start = serveKit as typeof serveKit | typeof serveEdge) => async (kit: Kit) => {
  const server = await start(kit, WITH_TOKEN);
  return mcp((token) => httpClient(era, server.mcp, { token }), server.close);
};

const agent = (
  run: (name: string, args: unknown, token: string) => Promise<{ success; data; message }>,
): Surface => ({
  call: (...call) =>
    run(...call).then(({ success, data, message }) => ({ body: data, ...success && { text: message } })),
  close: () => Promise.resolve(),
});

export const SURFACES: Record<string, (kit: Kit) => Surface | Promise<Surface>> = {
  "in-process": direct,
  ...Object.fromEntries(ERAS.map((era) => [`MCP on Express, ${era} client`, overMcp(era)])),
  "MCP through an edge": overMcp("modern", serveEdge),
  async "HTTP"(kit) {
    const { api, close } = await serveKit(kit);
    return {
      async call(name, args, token) {
        const response = await post(`${api}/${name}`, JSON.stringify(args), {
          ...bearer(token),
          "x-kit-wrap": "1",
        });
        const body = await response.json();
        return response.ok ? { body: body.envelope, text: body.text } : { body };
      },
      close,
    };
  },
  async "a remote kit"(kit) {
    const { remote, close } = await serveEdge(kit);
    return direct(remote, close);
  },
  "a remote kit on a transport of the author's"(kit) {
    const handle = createHttpHandler(kit);
    return direct(createRemoteKit({
      manifest: manifestOf(kit),
      async call(request) {
        const { status, body } = await handle({ ...request, wrap: true });
        if (status !== 200) throw ChatKitError.from(body);
        return body as never;
      },
    }));
  },
  async "tRPC, in batches"(kit) {
    const { clientFor, close } = await serveTrpc(kit);
    return {
      call(name, args, token) {
        const procedure = clientFor(token)[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())];
        return (kit.get(name)?.read_only ? procedure.query(args) : procedure.mutate(args)).then(
          // tRPC carries no text, since no model reads it.
          (body) => ({ body, text: kit.describe(name, body) }),
          // tRPC itself refuses a name that it has no procedure for.
          ({ data }) => ({ body: { error: data.kit ?? { code: data.code } } }),
        );
      },
      close,
    };
  },
  "agent tools"(kit) {
    const tools = toAgentTools<string>(kit, { ...WITH_TOKEN, auth: (token) => ({ token }) });
    return agent((name, args, ctx) =>
      tools.find((tool) => tool.name === name)!.execute(args, { ctx, toolUseId: "t" })
    );
  },
  "AI SDK tools"(kit) {
    const tools = toAiSdkTools<string>(kit, { ...WITH_TOKEN, auth: (token) => ({ token }) });
    return agent((name, args, context) => tools[name].execute(args, { context, toolCallId: "t" }));
  },
};
