import { text } from "node:stream/consumers";
import { createKit } from "@afford/chat-kit";
import { capabilitiesFromOpenApi } from "@afford/chat-kit/openapi";
import { serve } from "./servers.ts";

/** A kit over a stand-in for a REST API. The stand-in notes each request, and answers as `api.answer` does. */
export async function kitOverStandIn(document, options = {}) {
  const api = {
    requests: [],
    logged: [],
    answer: (response, _request): unknown => response.writeHead(204).end(),
  };
  const server = await serve(async (request, response) => {
    const { method, url, headers } = request;
    api.requests.push({ line: `${method} ${url}`, headers, body: await text(request) });
    api.answer(response, request);
  });
  const capabilities = capabilitiesFromOpenApi(document, {
    baseUrl: `${server.url}/v1/`,
    lint: false,
    ...options,
  });
  const note = (fields) => api.logged.push(fields);
  const logger = { debug: note, info: note, warn: note, error: note };
  const kit = createKit({ capabilities, ctx: {}, principal: (auth) => auth?.token ?? "ada", logger });
  /** The request that a call makes. */
  const sent = async (
    name: string,
    args = {},
    auth?,
  ) => (await kit.call(name, args, auth), api.requests.at(-1));
  return { kit, api, sent, findings: capabilities.findings, url: server.url, close: server.close };
}
