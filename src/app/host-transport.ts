import {
  type CardManifest,
  MANIFEST_META,
  MANIFEST_URI,
  resolveAction,
} from "../core/contract/card-manifest.ts";
import type { CapabilityInfo } from "../core/contract/kit.ts";
import type { Action, CallResult } from "../core/contract/wire.ts";
import { applyTheme, watchHeight } from "./frame.ts";
import type { Outcome } from "./outcome.ts";
import { connectParent } from "./rpc.ts";
import type { HostContext, Transport } from "./state.ts";
import { HOST, type HostEvents, type Surroundings } from "./surroundings.ts";
import { readToolResult, type ToolResult } from "./tool-result.ts";

/** How a card introduces itself to its host. */
export interface AppInfo {
  /** The card's name. */
  name: string;
  /** The card's version. */
  version: string;
}

interface Greeting {
  hostContext?: HostContext;
  hostCapabilities?: { viewState?: { readOnly?: boolean } };
}

/** How long a card waits for what a host may never send. */
const PATIENCE_MS = 1500;

const CANCELLED = { code: "UNAVAILABLE", message: "The call was cancelled.", kind: "aborted" };

/**
 * The MCP Apps host that frames this page, for one store. Once that store is made, the page follows the
 * host's theme and reports its own height.
 */
export function hostTransport({ name, version }: AppInfo): Transport {
  const known = new Map<string, CapabilityInfo>();
  const origin: Action = { capability: "", title: "", args: {} };
  let events: HostEvents;
  let context: HostContext = {};
  let schemasRead: Promise<unknown> | undefined;
  let silence: ReturnType<typeof setTimeout> | undefined;
  let grouped = false, remembers = false, resumed = false;

  const rpc = connectParent({
    "ping": () => {},
    "ui/resource-teardown": () => events.closed(),
    "ui/notifications/host-context-changed": update,
    "ui/notifications/tool-input": (input: { arguments?: Action["args"] }) =>
      origin.args = input.arguments ?? {},
    "ui/notifications/tool-cancelled": () => end(() => ({ error: CANCELLED })),
    "ui/notifications/tool-result": (result: ToolResult) =>
      end(() => read(result, origin), result._meta?.[MANIFEST_META]),
  });

  function update(change: HostContext): void {
    applyTheme(context = { ...context, ...change });
    events.changed(context);
  }

  function learn(manifest: unknown): void {
    const { capabilities = [], tools }: Partial<CardManifest> = Object(manifest);
    grouped ||= tools === "grouped";
    // The entries that come with a result leave out the output schemas that it has no need of.
    for (const info of capabilities) {
      if (info.output_schema.type || !known.has(info.name)) known.set(info.name, info);
    }
  }

  function read(result: ToolResult, call: Action): Outcome {
    learn(result._meta?.[MANIFEST_META]);
    return readToolResult(result, call, (action) => resolveAction((name) => known.get(name), action));
  }

  async function end(outcome: () => Outcome, schemas?: unknown): Promise<void> {
    clearTimeout(silence);
    // After a reload a host sends the first result again, which the person's actions have outdated.
    if (resumed) return void (resumed = false);
    if (!schemas) await schemasRead;
    events.ended(outcome(), origin);
  }

  async function greet(): Promise<void> {
    const { hostContext = {}, hostCapabilities: { viewState } = {} } = await rpc.request<Greeting>(
      "ui/initialize",
      {
        appInfo: { name, version },
        appCapabilities: {},
        protocolVersion: "2026-01-26",
      },
    );
    rpc.notify("ui/notifications/initialized");
    remembers = !!viewState && !viewState.readOnly;
    origin.capability = Object(hostContext.toolInfo).tool?.name ?? "";
    update(hostContext);
    watchHeight((height) => rpc.notify("ui/notifications/size-changed", { height }));

    // AppBridge passes this on whatever capabilities its host declares, so it is always worth a try.
    const reading = rpc.request<{ contents: { text: string }[] }>("resources/read", { uri: MANIFEST_URI })
      .then(({ contents }) => (learn(JSON.parse(contents[0].text)), update({}))).catch(() => {});
    schemasRead = Promise.race([reading, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    const saved: Action | undefined = Object(hostContext.viewState).read;
    resumed = !!saved;
    if (saved) schemasRead.then(() => events.resumed(saved));
    else silence = setTimeout(() => events.silent(origin), PATIENCE_MS);
  }

  const granted = (method: string, params: object): Promise<boolean> =>
    rpc.request<{ isError?: boolean }>(method, params).then((reply) => !reply?.isError, () => false);

  const surroundings: Surroundings = {
    listen(listener): void {
      events = listener;
      greet().catch(() => events.silent(origin));
    },
    isGrouped: () => grouped,
    report(text, read): void {
      granted("ui/update-model-context", { content: [{ type: "text", text }] });
      if (remembers) granted("ui/set-view-state", { state: read ? { read } : null });
    },
    ask: (text) => granted("ui/message", { role: "user", content: [{ type: "text", text }] }),
    openLink: (url) => granted("ui/open-link", { url }),
    download({ base64: blob, mime_type: mimeType, name = "download" }): Promise<boolean> {
      const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType, blob };
      return granted("ui/download-file", { contents: [{ type: "resource", resource }] });
    },
  };

  async function call(capability: string, args: Action["args"]): Promise<CallResult> {
    const sent = await rpc.request<ToolResult>("tools/call", { name: capability, arguments: args });
    const { result, error } = read(sent, { capability, title: "", args });
    // The shape of a ChatKitError, without the weight of the class in every card.
    if (error) throw Object.assign(new Error(), error, { toJSON: () => ({ error }) });
    return result;
  }

  return { call, list: () => [...known.values()], [HOST]: surroundings } as Transport;
}
