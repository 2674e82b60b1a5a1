import type { Awaitable } from "../../base/awaitable.ts";
import { fieldsOf } from "../../base/objects.ts";
import {
  type CardManifest,
  CONFIRM_TOOL,
  MANIFEST_META,
  MANIFEST_URI,
  resolveAction,
  TOOL_ARGUMENT,
} from "../../contract/card-manifest.ts";
import { confirmationOf } from "../../contract/error.ts";
import { ASK_TOKEN, type CapabilityInfo } from "../../contract/kit.ts";
import type { Action } from "../../contract/wire.ts";
import { type ChatAppEvents, ENVIRONMENT, type Environment, toolOf } from "./environment.ts";
import { applyTheme, watchHeight, watchVisibility } from "./frame.ts";
import { chatAppRefusal } from "./chat-app-refusal.ts";
import { type Outcome, toError } from "./outcome.ts";
import { connectParent } from "./rpc.ts";
import type { HostContext, Transport } from "./state.ts";
import { readToolResult, type ToolResult } from "./tool-result.ts";

/** The name and version that a card reports to the chat app. */
export interface AppInfo {
  /** The card's name. */
  name: string;
  /** The card's version. */
  version: string;
}

interface InitializeResult {
  hostContext?: HostContext;
  hostCapabilities?: { viewState?: { readOnly?: boolean } };
}

/** How long a card waits for a message that the chat app may never send. */
const CHAT_APP_TIMEOUT_MS = 1500;

/** How long the card assumes that a call may still be running. Chat apps time out sooner than this. */
const LONGEST_CALL_MS = 120_000;

const CANCELLED = { code: "UNAVAILABLE", message: "The call was cancelled.", kind: "aborted" };

/**
 * Creates a transport that calls tools through the chat app that shows this page. Give it to one store only.
 * Once that store is created, the page follows the chat app's theme and reports its own height.
 *
 * @example
 * ```ts
 * import { createEnvelopeStore, hostTransport } from "@afford/chat-kit/app";
 *
 * const store = createEnvelopeStore(hostTransport({ name: "ticket", version: "1.0.0" }));
 * ```
 */
export function hostTransport({ name, version }: AppInfo): Transport {
  const known = new Map<string, CapabilityInfo>();
  const firstCall: Action = { capability: "", title: "", args: {} };
  let events: ChatAppEvents;
  let context: HostContext = {};
  let schemasRead: Promise<unknown> | undefined;
  let resultTimer: ReturnType<typeof setTimeout> | undefined;
  let grouped = false, keepsViewState = false, resumed = false, hasEnded = false, hasConfirmTool = false;

  const rpc = connectParent({
    "ping": () => {},
    "ui/resource-teardown": () => events.closed(),
    "ui/notifications/host-context-changed": update,
    "ui/notifications/tool-input": (input: { arguments?: Action["args"] }) => {
      firstCall.args = input.arguments ?? {};
      if (!resumed && !hasEnded) awaitResult(true);
    },
    "ui/notifications/tool-cancelled": () => end(() => ({ error: CANCELLED })),
    "ui/notifications/tool-result": (result: ToolResult) =>
      end(() => read(result, firstCall), result._meta?.[MANIFEST_META]),
  });

  function update(change: HostContext): void {
    applyTheme(context = { ...context, ...change });
    events.changed(context);
  }

  function addManifest(manifest: unknown): void {
    const { capabilities = [], tools }: Partial<CardManifest> = fieldsOf(manifest);
    grouped ||= tools === "grouped";
    // The entries that come with a result omit unneeded output schemas, so they must not replace complete
    // entries.
    for (const info of capabilities) {
      if (info.output_schema.type || !known.has(info.name)) known.set(info.name, info);
    }
  }

  /** Reads a result. A question's action names the tool that was called, and `send` takes it to `CONFIRM_TOOL`. */
  function read(result: ToolResult, call: Action): Awaitable<Outcome> {
    addManifest(result._meta?.[MANIFEST_META]);
    const outcome = readToolResult(
      result,
      call,
      (action) => resolveAction((name) => known.get(name), action),
    );
    const asked = outcome.error && confirmationOf(outcome.error);
    if (asked?.capability === CONFIRM_TOOL) {
      const { [TOOL_ARGUMENT]: capability, ...args } = asked.args;
      Object.assign(asked, { capability, args });
      hasConfirmTool = true;
    } else if (asked?.args.confirm_token === ASK_TOKEN) {
      // Only the text has come, which has no token.
      hasConfirmTool = true;
      return send(asked);
    }
    return outcome;
  }

  function send(call: Action, signal?: AbortSignal): Promise<Outcome> {
    const { capability, args } = call;
    const params = hasConfirmTool && args.confirm_token
      ? { name: CONFIRM_TOOL, arguments: { ...args, [TOOL_ARGUMENT]: capability } }
      : { name: capability, arguments: args };
    return rpc.request<ToolResult>("tools/call", params, signal)
      .then((sent) => read(sent, call), (thrown) => ({ error: chatAppRefusal(thrown) }));
  }

  /**
   * After a reload, some chat apps send the input and never the result, which looks the same as a slow call.
   */
  function awaitResult(mayBeRunning: boolean): void {
    clearTimeout(resultTimer);
    resultTimer = setTimeout(() => {
      events.late(firstCall, mayBeRunning);
      resultTimer = setTimeout(events.gaveUp, LONGEST_CALL_MS);
    }, CHAT_APP_TIMEOUT_MS);
  }

  async function end(outcome: () => Awaitable<Outcome>, schemas?: unknown): Promise<void> {
    clearTimeout(resultTimer);
    hasEnded = true;
    // After a reload, a chat app sends the first result again, but the person's actions have made it out of
    // date.
    if (resumed) return void (resumed = false);
    if (!schemas) await schemasRead;
    events.ended(await outcome(), firstCall);
  }

  async function initialize(): Promise<void> {
    const { hostContext = {}, hostCapabilities: { viewState } = {} } = await rpc.request<InitializeResult>(
      "ui/initialize",
      {
        appInfo: { name, version },
        appCapabilities: {},
        protocolVersion: "2026-01-26",
      },
    );
    rpc.notify("ui/notifications/initialized");
    keepsViewState = !!viewState && !viewState.readOnly;
    firstCall.capability = toolOf(hostContext).name ?? "";
    update(hostContext);
    watchHeight((height) => rpc.notify("ui/notifications/size-changed", { height }));

    // AppBridge forwards this request whatever capabilities the chat app declares, so it is always worth a
    // try.
    const reading = rpc.request<{ contents: { text: string }[] }>("resources/read", { uri: MANIFEST_URI })
      .then(({ contents }) => (addManifest(JSON.parse(contents[0].text)), update({}))).catch(() => {});
    schemasRead = Promise.race([reading, new Promise((resolve) => setTimeout(resolve, CHAT_APP_TIMEOUT_MS))]);
    // The chat app returns the view state that `report` saved.
    const saved = fieldsOf(hostContext.viewState).read as Action | undefined;
    resumed = !!saved;
    if (saved) schemasRead.then(() => events.resumed(saved));
    else awaitResult(!!firstCall.capability);
  }

  const tryRequest = (method: string, params: object): Promise<boolean> =>
    rpc.request<{ isError?: boolean }>(method, params).then((reply) => !reply?.isError, () => false);

  const environment: Environment = {
    listen(listener): void {
      events = listener;
      initialize().catch(() => events.late(firstCall, false));
    },
    watchView: watchVisibility,
    isGrouped: () => grouped,
    report(text, read): void {
      tryRequest("ui/update-model-context", { content: [{ type: "text", text }] });
      if (keepsViewState) tryRequest("ui/set-view-state", { state: read ? { read } : null });
    },
    ask: (text) => tryRequest("ui/message", { role: "user", content: [{ type: "text", text }] }),
    openLink: (url) => tryRequest("ui/open-link", { url }),
    download({ base64: blob, mime_type: mimeType, name = "download" }): Promise<boolean> {
      const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType, blob };
      return tryRequest("ui/download-file", { contents: [{ type: "resource", resource }] });
    },
  };

  const call: Transport["call"] = async (capability, args, _auth, options) => {
    const { result, error } = await send({ capability, title: "", args }, options?.signal);
    if (error) throw toError(error);
    return result;
  };

  return { call, list: () => [...known.values()], [ENVIRONMENT]: environment } as Transport;
}
