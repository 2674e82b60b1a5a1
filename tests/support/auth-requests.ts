import { jwtAuth, type JwtAuthOptions } from "@afford/chat-kit/auth";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { bearer } from "./servers.ts";
import { type Issuer, RESOURCE } from "./issuer.ts";
import { notes } from "../fixtures/notes.ts";

/** What matters here of a response. */
export async function read(sent: Response | Promise<Response>) {
  const response = await sent;
  const text = await response.text();
  const body = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  return { status: response.status, challenge: response.headers.get("www-authenticate"), body };
}

export const get = (url: string, token?: string) => read(fetch(url, { headers: bearer(token) }));

/** A fetch handler behind `jwtAuth`, and a way to ask it who a token's holder is. */
export function guarded(issuer: Issuer, options: Partial<JwtAuthOptions> = {}) {
  const auth = jwtAuth({ issuer: issuer.url, resource: RESOURCE, ...options });
  const handler = createHttpFetchHandler(notes().kit, { auth, lint: false });
  const send = (path: string, init?: RequestInit) => handler(new Request(`http://localhost${path}`, init));
  const whoami = async (token?: string | Promise<string>) =>
    read(send("/api/kit/whoami", { headers: bearer(await token) }));
  return { send, whoami, status: async (token: string | Promise<string>) => (await whoami(token)).status };
}

/** A `fetch` for an MCP client that notes each refusal, and whose token can be changed. */
export function watched(token?: string) {
  const watch = {
    token,
    refusals: [] as { status: number; challenge: string | null }[],
    fetch: (async (url, init) => {
      const headers = new Headers(init?.headers);
      if (watch.token) headers.set("authorization", `Bearer ${watch.token}`);
      const response = await fetch(url, { ...init, headers });
      if (init?.method === "POST" && !response.ok) {
        watch.refusals.push({ status: response.status, challenge: response.headers.get("www-authenticate") });
      }
      return response;
    }) as typeof fetch,
  };
  return watch;
}

/** Runs a test with stderr's entries collected, and with a way to move `Date.now` on. */
export async function withClock(test: (pass: (ms: number) => void, logged: string[]) => Promise<void>) {
  const [now, error, logged] = [Date.now, console.error, [] as string[]];
  let time = now();
  Date.now = () => time;
  console.error = (...parts) => void logged.push(parts.join(" "));
  try {
    await test((ms) => void (time += ms), logged);
  } finally {
    Date.now = now;
    console.error = error;
  }
}
