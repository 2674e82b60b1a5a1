import type { CallToolResult } from "@modelcontextprotocol/server";
import { CONFIRM_TOOL, MANIFEST_URI, TOOL_ARGUMENT } from "../../contract/card-manifest.ts";
import { ChatKitError, toChatKitError } from "../../contract/error.ts";
import type { Fragment } from "../../contract/fragment.ts";
import type { Kit } from "../../contract/kit.ts";
import { failureResult, successResult } from "../../contract/tool-result.ts";
import { lintKit } from "../../contract/lint.ts";
import { questionIn } from "../../contract/model/confirmation.ts";
import { servedAuthFor } from "../../contract/served-auth.ts";
import { startWorker } from "../../core/features/work/worker.ts";
import { isInMemory } from "../../core/storage/in-memory.ts";
import { bearerToken } from "../../surfaces/hosting/auth-provider.ts";
import type { Endpoint } from "../../surfaces/hosting/endpoint.ts";
import { callTool } from "../../surfaces/mcp/call-tool.ts";
import { manifestContents } from "../../surfaces/mcp/card-manifest.ts";
import { APPS_CAPABILITY } from "../../surfaces/mcp/cards.ts";
import { askOnCard } from "../../surfaces/mcp/confirm/card-tool.ts";
import { createMcpEndpoint } from "../../surfaces/mcp/http.ts";
import { prepareKit } from "../../surfaces/mcp/served-kit.ts";
import { Callers } from "./callers.ts";
import type { Journal } from "./journal.ts";
import type { KitModule } from "./kit-module.ts";
import { lifecyclesOf } from "./lifecycles.ts";
import { listenToErrors, localRuntime } from "./local-kit.ts";
import { race } from "./race.ts";
import type { CallerChoice, CallRequest, Entry, Overview, ToolList } from "./wire.ts";

/** The operations that the workbench offers for a kit that has loaded. */
export interface Bench {
  overview: Overview;
  cards: Fragment[];
  mcp: Endpoint;
  /** Sets the caller that MCP clients without a token act as, and lists that caller's tools. */
  choose(caller: CallerChoice): Promise<ToolList>;
  /** Calls a tool as a chat app would, or sends the call many times at once. */
  call(request: CallRequest, signal: AbortSignal): Promise<Entry>;
  /** Reads an MCP resource for a card. */
  read(caller: CallerChoice, uri: string): Promise<unknown>;
}

/** Prepares a module's kit, and starts its worker. Throws where an MCP server would refuse to start. */
export async function openBench(module: KitModule, journal: Journal): Promise<Bench> {
  const { card, fragments } = module;
  const kit = reportingThrows(module.kit, journal);
  const callers = new Callers(module.callers);
  const servedAuth = servedAuthFor(kit);
  const served = prepareKit(kit, { card, fragments, lint: false });
  const cardUriOf = (name: string): string => kit.get(name)?.ui?.resource_uri ?? card.uri;

  const runtime = localRuntime(kit);
  if (runtime) listenToErrors(runtime, (error, where) => journal.report(error, where));
  const runsWorker = !!runtime?.needsWorker;
  // The MCP endpoint runs timers that are in memory.
  if (runtime?.needsWorker && !isInMemory(runtime.scheduler)) await startWorker(kit);

  const callForClient: Kit["call"] = (capability, args, auth, options) =>
    new Promise((resolve, reject) => {
      const start = { capability, args, caller: callers.nameOf(auth), cardUri: cardUriOf(capability) };
      journal.record({ ...start, source: "mcp" }, async (entry) => {
        const pending = kit.call(capability, args, auth, options);
        resolve(pending);
        const result = await pending.then(
          (done) => successResult(done, kit.describe(capability, done)),
          (error) => {
            // The author may answer on the workbench's card, whether or not that client can ask them.
            const question = questionIn(error);
            return failureResult(question ? askOnCard(question) : error);
          },
        );
        entry.result = served.schemas!.attach(result, capability, args);
      }).then((entry) => journal.publish(entry), reject);
    });

  return {
    overview: {
      callers: [...module.callers.keys()],
      capabilities: kit.list(),
      lifecycles: lifecyclesOf(kit),
      findings: lintKit(kit),
      runsWorker,
    },
    cards: [card, ...fragments],
    mcp: createMcpEndpoint({ ...kit, call: callForClient }, {
      name: "chat-kit-dev",
      version: "0.0.0",
      card,
      fragments,
      auth({ headers }) {
        const token = bearerToken(headers.get("authorization"));
        return callers.authOf(token ? { token } : callers.chosen);
      },
    }),
    choose: (caller) =>
      served.tools.listFor(servedAuth(callers.authOf(callers.chosen = caller))).then(
        (visible) => ({ tools: visible.map(served.definitionOf) }),
        (thrown) => {
          const { code, message } = toChatKitError(thrown);
          return { tools: [], refusal: `${code}: ${message}` };
        },
      ),
    call(request, signal): Promise<Entry> {
      const { capability: name, args, source } = request;
      const auth = servedAuth(callers.authOf(request.caller));
      const capability = name === CONFIRM_TOOL ? String(args[TOOL_ARGUMENT]) : name;
      return journal.record(
        { capability, args, source, caller: callers.nameOf(auth) },
        async (entry) => {
          if (source === "race") return void (entry.race = await race(kit, request, auth));
          const options = { surface: "mcp", signal };
          entry.cardUri = cardUriOf(capability);
          // A client that declares only cards is never asked for input, so this is always a final result.
          entry.result = await callTool(served, {
            name,
            args,
            auth: () => auth,
            client: APPS_CAPABILITY,
            options,
          }) as CallToolResult;
        },
      );
    },
    async read(caller, uri): Promise<unknown> {
      if (uri === MANIFEST_URI) {
        return manifestContents(await served.schemas!.manifest(servedAuth(callers.authOf(caller))));
      }
      const resource = served.cards.find((one) => one.uri === uri);
      if (!resource) throw new ChatKitError("NOT_FOUND", "There is no such resource");
      return await resource.read();
    },
  };
}

/**
 * Wraps a kit to report the errors that `onError` is not called with: a wrapper's own throw, and the cause of
 * a refusal.
 */
function reportingThrows(kit: Kit, journal: Journal): Kit {
  return {
    ...kit,
    async call(capability, ...rest) {
      try {
        return await kit.call(capability, ...rest);
      } catch (thrown) {
        const hidden = ChatKitError.is(thrown) ? thrown.cause : thrown;
        if (hidden !== undefined) journal.report(hidden, { capability });
        throw toChatKitError(thrown);
      }
    },
  };
}
