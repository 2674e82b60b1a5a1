// The chat app's side of the card: the official AppBridge, and a sandboxed frame.
import {
  AppBridge,
  type McpUiHostContext,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { toBase64 } from "../../../base/base64.ts";
import { fieldsOf } from "../../../base/objects.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { addEntry, call } from "./calls.ts";
import { post } from "./connection.ts";
import { type ShownEntry, state } from "./state.ts";

const CAPABILITIES = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  downloadFile: {},
  updateModelContext: { text: {} },
  message: { text: {} },
};

interface OpenFrame {
  frame: HTMLIFrameElement;
  bridge: AppBridge;
  isReady: boolean;
}

let shown: OpenFrame | undefined;

/** Runs after each redraw: gives a new frame its bridge, and tells the card of the theme and the width. */
export function updateFrame(): void {
  const frame = document.querySelector("iframe");
  if (frame === shown?.frame) {
    return void (shown.isReady && shown.bridge.setHostContext(contextOf(state.selected!)));
  }
  shown?.bridge.close();
  shown = undefined;
  if (!frame) return;

  const entry = state.selected!;
  const bridge = bridgeFor(entry);
  const opened: OpenFrame = shown = { frame, bridge, isReady: false };
  bridge.onsizechange = ({ height }) => void (height && (frame.style.height = `${height}px`));
  bridge.oninitialized = async () => {
    opened.isReady = true;
    bridge.setHostContext(contextOf(entry));
    await bridge.sendToolInput({ arguments: fieldsOf(entry.args) });
    await bridge.sendToolResult(entry.result!);
  };
  // The bridge must be listening before the card's script starts. `replace` adds nothing to the tab's history.
  bridge.connect(new PostMessageTransport(frame.contentWindow!, frame.contentWindow!))
    .then(() =>
      frame.contentWindow?.location.replace(`/card?${new URLSearchParams({ uri: entry.cardUri! })}`)
    );
}

function contextOf({ capability }: ShownEntry): McpUiHostContext {
  const tool = state.toolList?.tools.find(({ name }) => name === capability);
  return {
    theme: state.theme,
    displayMode: "inline",
    platform: state.width === "phone" ? "mobile" : "web",
    locale: card.tag,
    timeZone: card.timeZone,
    ...tool && { toolInfo: { tool } },
  };
}

function bridgeFor(entry: ShownEntry): AppBridge {
  const bridge = new AppBridge(null, { name: "chat-kit workbench", version: "0.0.0" }, CAPABILITIES, {
    hostContext: contextOf(entry),
  });
  bridge.oncalltool = async ({ name, arguments: args = {} }, { mcpReq: { signal } }) => {
    const made = await call({ capability: name, args, source: "card" }, entry.choice, signal);
    addEntry(made);
    return made.result!;
  };
  bridge.onreadresource = ({ uri }) => post("/read", { caller: entry.choice, uri });
  bridge.onupdatemodelcontext = bridge.onmessage = ({ content = [] }: { content?: object[] }) => {
    entry.told = content.map((block) => fieldsOf(block).text).join("\n");
    card.redraw();
    return Promise.resolve({});
  };
  bridge.onopenlink = async ({ url }) => ({ isError: !await card.store.openLink(url) });
  bridge.ondownloadfile = ({ contents }) => {
    for (const content of contents) if (content.type === "resource") save(content.resource);
    return Promise.resolve({ isError: contents.some(({ type }) => type !== "resource") });
  };
  return bridge;
}

function save(file: { uri: string; mimeType?: string } & ({ text: string } | { blob: string })): void {
  card.store.download({
    name: decodeURIComponent(file.uri.split("/").pop()!),
    mime_type: file.mimeType ?? "application/octet-stream",
    base64: "text" in file ? toBase64(new TextEncoder().encode(file.text)) : file.blob,
  });
}
