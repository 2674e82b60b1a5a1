import { setTimeout as sleep } from "node:timers/promises";
import type { AuthorizationServer } from "./authorization-server.ts";

const RETRY_AFTER_MS = [200, 800];

/**
 * Answers a request for tokens. better-auth repeats its answer to a refresh only once it has stored that answer,
 * and refuses the same refresh until then. So a refused refresh is tried again. A lock would not do, because
 * the first refresh may be running in another instance.
 */
export async function issueTokens(request: Request, server: AuthorizationServer): Promise<Response> {
  const isRefresh = new URLSearchParams(await request.clone().text()).get("grant_type") === "refresh_token";
  for (const ms of isRefresh ? RETRY_AFTER_MS : []) {
    const response = await server.handler(request.clone());
    if (response.status !== 400 || (await response.clone().json()).error !== "invalid_grant") return response;
    await sleep(ms);
  }
  return await server.handler(request);
}
