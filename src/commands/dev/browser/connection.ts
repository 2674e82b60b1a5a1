import { isErrorBody } from "../../../contract/error.ts";
import type { PageEvent } from "../wire.ts";

const RECONNECT_MS = 250;

/** Sends a request to the workbench's server. Rejects with a message for the author. */
export async function post<Body>(path: string, body: object, signal?: AbortSignal): Promise<Body> {
  const headers = { "content-type": "application/json" };
  const reply = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal })
    .then((response) => response.json())
    .catch(() => Promise.reject(new Error("There was no response. The workbench has reloaded or stopped.")));
  if (isErrorBody(reply)) throw new Error(reply.error.message);
  return reply;
}

/** Follows the server's events through every reload. Browsers differ in when they give up, so it reconnects itself. */
export function listen(onEvent: (event: PageEvent) => void, onBreak: () => void): void {
  const source = new EventSource("/events");
  source.onmessage = ({ data }) => onEvent(JSON.parse(data));
  source.onerror = () => {
    source.close();
    onBreak();
    setTimeout(() => listen(onEvent, onBreak), RECONNECT_MS);
  };
}
