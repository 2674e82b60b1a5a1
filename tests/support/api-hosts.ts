import type { Kit } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import { serveKit } from "./servers.ts";

/** A kit's HTTP API, wherever it is served. */
export interface Host {
  /** Sends a request to a path under the base, as `admin` unless the headers say otherwise. */
  send(path: string, init?: RequestInit & { headers?: Record<string, string> }): Promise<Response>;
  close(): Promise<void>;
}

function signedIn(init: Parameters<Host["send"]>[1]): RequestInit {
  const headers = { authorization: "Bearer admin", "content-type": "application/json", ...init?.headers };
  return { ...init, headers };
}

/** A kit on Express, an edge on Express in front of it, and the remote kit that the edge serves. */
export async function serveWithEdge(kit: Kit) {
  const owner = await serveKit(kit, { isEdge: () => true });
  const remote = await connectKit({ baseUrl: owner.api });
  const edge = await serveKit(remote);
  return { owner, remote, edge, close: () => edge.close().then(owner.close) };
}

/** The ways to serve a kit's HTTP API, which must all behave alike. */
export const HOSTS: Record<string, (kit: Kit) => Host | Promise<Host>> = {
  "a fetch handler"(kit) {
    const handler = createHttpFetchHandler(kit, { lint: false });
    return {
      send: (path, init) => handler(new Request(`http://localhost/api/kit${path}`, signedIn(init))),
      close: handler.close,
    };
  },
  async "Express"(kit) {
    const { api, close } = await serveKit(kit);
    return { send: (path, init) => fetch(api + path, signedIn(init)), close };
  },
  async "an edge"(kit) {
    const { edge, close } = await serveWithEdge(kit);
    return { send: (path, init) => fetch(edge.api + path, signedIn(init)), close };
  },
};
