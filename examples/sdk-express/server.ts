// A kit on the MCP SDK's Express app, behind its bearer check. Try it with the token "ada-token":
//   deno run -A examples/sdk-express/server.ts
//   curl -H 'Authorization: Bearer ada-token' http://127.0.0.1:3000/api/kit/whoami
import type { AddressInfo } from "node:net";
import process from "node:process";
import { createKit, initKit } from "@afford/chat-kit";
import { kitRouter } from "@afford/chat-kit/express";
import { createMcpExpressApp, requireBearerAuth } from "@modelcontextprotocol/express";
import { type AuthInfo, OAuthError, OAuthErrorCode } from "@modelcontextprotocol/server";
import { z } from "zod";

/** A real verifier asks your identity provider. This one knows a single token. */
function verifyAccessToken(token: string): Promise<AuthInfo> {
  if (token !== "ada-token") throw new OAuthError(OAuthErrorCode.InvalidToken, "The token is not known");
  const expiresAt = Date.now() / 1000 + 60;
  return Promise.resolve({ token, clientId: "demo", scopes: ["profile"], expiresAt, extra: { sub: "ada" } });
}

const whoami = initKit<object, string>().defineCapability({
  name: "whoami",
  title: "Who am I",
  description: "Gives the name of the person who is signed in.",
  readOnly: true,
  scopes: ["profile"],
  view: z.object({ name: z.string() }),
  execute: (_input, { principal }) => ({ data: { name: principal } }),
});

const kit = createKit({
  resources: [],
  capabilities: [whoami],
  ctx: {},
  // `auth` is what the verifier returned.
  principal: (auth) => typeof auth?.extra?.sub === "string" ? auth.extra.sub : null,
});

const app = createMcpExpressApp({ jsonLimit: "4mb" });
app.use(requireBearerAuth({ verifier: { verifyAccessToken } }));
app.use(kitRouter(kit, { name: "whoami", version: "1.0.0" }));

const server = app.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", (error?: Error) => {
  if (error) throw error;
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
