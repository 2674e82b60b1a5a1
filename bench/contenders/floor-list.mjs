import { Buffer } from "node:buffer";
import { toolsList } from "../work/requests.mjs";
import { serve } from "./floor.mjs";
import { http } from "./kit-mcp.mjs";
import { AUTH } from "./kit.mjs";

/**
 * Asks a kit for its `tools/list` reply once, at start-up. After that it parses each request and sends those
 * very bytes, or with `stringifies` makes them again from the parsed reply.
 */
export default async function (options) {
  const { headers, body } = toolsList(options.era, options.tools);
  const response = await http(options).fetch(
    new Request("http://localhost/mcp", {
      method: "POST",
      headers: { ...headers, "content-type": "application/json", authorization: `Bearer ${AUTH.token}` },
      body: JSON.stringify(body),
    }),
  );
  const bytes = Buffer.from(await response.arrayBuffer());
  const message = JSON.parse(bytes);
  return serve(options, options.stringifies ? () => JSON.stringify(message) : () => bytes);
}
