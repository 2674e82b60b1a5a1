import { fieldsOf } from "../../base/objects.ts";
import { ChatKitError } from "../../contract/error.ts";
import { MAX_UPLOAD_BYTES, readJson } from "../../surfaces/hosting/body.ts";
import { type Incoming, jsonReply, type Reply } from "../../surfaces/hosting/exchange.ts";
import { foreignOrigin } from "../../surfaces/hosting/origins.ts";
import { wrongMethod } from "../../surfaces/hosting/status.ts";
import type { Bench } from "./bench.ts";
import { cardFile, pageFile } from "./documents.ts";
import type { Journal } from "./journal.ts";
import type { CallRequest, Loaded, PageEvent } from "./wire.ts";

/** One run of the module. `bench` is undefined if the module could not be loaded. */
export interface Run {
  loaded: Loaded;
  bench?: Bench;
}

/**
 * Responds to a request, or throws a ChatKitError. The page's files are served without waiting for the
 * module.
 */
export async function route(incoming: Incoming, run: Promise<Run>, journal: Journal): Promise<Reply> {
  refuseOtherPages(incoming);
  const { path } = incoming;
  const file = pageFile(path);
  if (file) return file;
  const { loaded, bench } = await run;
  if (path === "/events") return eventStream(loaded, journal);
  if (!["/mcp", "/card", "/choose", "/call", "/read"].includes(path)) {
    throw new ChatKitError("NOT_FOUND", "There is no such page");
  }
  if (!bench) {
    throw new ChatKitError(
      "UNAVAILABLE",
      "The module could not be loaded. Open the workbench's page to see why.",
    );
  }
  if (path === "/mcp") return await bench.mcp.handle(incoming);
  if (path === "/card") {
    return await cardFile(bench.cards, new URLSearchParams(incoming.query).get("uri") ?? "");
  }

  if (incoming.method !== "POST") throw wrongMethod(["POST"]);
  const body = fieldsOf(await readJson(incoming, MAX_UPLOAD_BYTES));
  const caller = fieldsOf(body.caller);
  if (path === "/choose") return jsonReply(200, await bench.choose(caller));
  if (path === "/read") return jsonReply(200, await bench.read(caller, String(body.uri)));
  const request = {
    source: "form",
    ...body,
    caller,
    capability: String(body.capability),
    args: fieldsOf(body.args),
  };
  return jsonReply(200, await bench.call(request as CallRequest, incoming.signal));
}

/**
 * This is stricter than a server's origin check, because a request needs no token: pages on other local ports
 * are refused too.
 */
function refuseOtherPages(incoming: Incoming): void {
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(incoming.header("host") ?? "")) {
    throw new ChatKitError("FORBIDDEN", "The workbench accepts requests only for 127.0.0.1 and localhost");
  }
  // A browser sends no Origin with a plain GET. A link from anywhere may open the page itself.
  const site = incoming.header("sec-fetch-site") ?? "none";
  if (foreignOrigin(incoming) !== undefined || site.endsWith("-site") && incoming.path !== "/") {
    throw new ChatKitError("FORBIDDEN", "The workbench does not accept requests from other web pages");
  }
}

/** The page learns of a reload when this stream breaks. */
function eventStream(loaded: Loaded, journal: Journal): Reply {
  let stopListening: () => void;
  const body = new ReadableStream<Uint8Array>({
    start(controller): void {
      const send = (event: PageEvent): void =>
        controller.enqueue(new TextEncoder().encode(`data: ${JSON.stringify(event)}\n\n`));
      send({ loaded });
      stopListening = journal.listen((entry) => send({ entry }));
    },
    cancel: () => stopListening(),
  });
  return { status: 200, headers: { "content-type": "text/event-stream", "cache-control": "no-store" }, body };
}
