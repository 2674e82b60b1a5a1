// How a kit's tools, cards and skills are put on an `McpServer`, for `registerKit` and for the kit's own servers.
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  type McpServer,
  ResourceTemplate,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Awaitable } from "../../base/awaitable.ts";
import { type CardManifest, MANIFEST_URI } from "../../contract/card-manifest.ts";
import type { AuthInfo, CallOptions, Kit } from "../../contract/kit.ts";
import type { Drain } from "../hosting/drain.ts";
import { callTool, type ToolCall } from "./call-tool.ts";
import { manifestContents } from "./card-manifest.ts";
import { APPS_CAPABILITY } from "./cards.ts";
import { answerIn, type AskNow, askThroughSdk } from "./confirm/form.ts";
import { hideThrownMessage, traceparentOf } from "./messages.ts";
import { progressNotifier } from "./progress.ts";
import type { ServedKit } from "./served-kit.ts";
import type { ServedSkills } from "./skills.ts";

/** Identifies a server's caller, and holds what the transport adds to each call. */
export interface Connection {
  auth(context: ServerContext): Awaitable<AuthInfo | undefined>;
  /** Completes the options that were read from the message. */
  callOptions?(fromMessage: CallOptions): CallOptions;
  /** Makes a shutdown wait for the call, since a write runs to its end even if the client cancels it. */
  track?: Drain["track"];
  challenge?: ToolCall["challenge"];
  legacy?: LegacyClient;
}

/** What stateless HTTP knows of a legacy client, and how it asks one. */
export interface LegacyClient {
  client: ClientCapabilities | undefined;
  askNow: AskNow;
}

/** The connection of one of the kit's own servers, which knows its caller before any message comes. */
export interface OwnConnection extends Connection {
  auth(): AuthInfo | undefined;
}

/** Handles a `tools/call` that the SDK has validated. */
export type ToolHandler = (
  name: string,
  args: unknown,
  context: ServerContext,
  asTask?: ToolCall["asTask"],
) => Promise<CallToolResult | InputRequiredResult>;

/** Adds a kit's cards to a server, and returns the handler for all of its tools. */
export function installKit(server: McpServer, kit: ServedKit, connection: Connection): ToolHandler {
  installCards(server, kit, connection);
  return (name, args, context, asTask) => {
    const options: CallOptions = {
      surface: "mcp",
      signal: context.mcpReq.signal,
      traceparent: traceparentOf(context.mcpReq._meta),
      onProgress: progressNotifier(context),
    };
    const isModern = !!modernClient(context);
    const result = callTool(kit, {
      name,
      args,
      auth: () => connection.auth(context),
      client: clientOf(server, connection, context),
      options: connection.callOptions?.(options) ?? options,
      askNow: isModern ? undefined : connection.legacy?.askNow ?? askThroughSdk(context),
      answer: isModern ? answerIn(context) : undefined,
      asTask,
      challenge: connection.challenge,
    });
    return connection.track?.(result) ?? result;
  };
}

/** The extension that serves skills to the callers of a connection. */
export function skillsExtension(
  skills: ServedSkills,
  kit: Kit,
  connection: Connection,
): ReturnType<ServedSkills["extension"]> {
  return skills.extension((context) =>
    hideThrownMessage(async () => kit.listFor(await connection.auth(context)))
  );
}

/** A modern client says what it can do in each request, and a legacy one when it connects. */
export function clientOf(
  server: McpServer,
  { legacy }: Connection,
  context: ServerContext,
): ClientCapabilities | undefined {
  // The accessor is deprecated, but the SDK has no other way to read what a legacy client declared.
  return modernClient(context) ?? legacy?.client ?? server.server.getClientCapabilities();
}

function modernClient({ mcpReq }: ServerContext): ClientCapabilities | undefined {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  return envelope?.[CLIENT_CAPABILITIES_META_KEY];
}

/** Several kits on one server may share a default card, and they all share the manifest resource. */
interface InstalledCards {
  defaultCardUris: Set<string>;
  manifests: ((context: ServerContext) => Promise<CardManifest>)[];
}

const installedCards = new WeakMap<McpServer, InstalledCards>();

function installCards(server: McpServer, { cards, schemas }: ServedKit, connection: Connection): void {
  if (!schemas) return;
  const { defaultCardUris, manifests } = installedCards.get(server) ?? installManifest(server);
  manifests.push(async (context) => schemas.manifest(await connection.auth(context)));
  for (const { name, uri, metadata, isDefault, read } of cards) {
    if (!defaultCardUris.has(uri)) server.registerResource(name, uri, metadata, read);
    if (isDefault) defaultCardUris.add(uri);
  }
}

function installManifest(server: McpServer): InstalledCards {
  const installed: InstalledCards = { defaultCardUris: new Set(), manifests: [] };
  installedCards.set(server, installed);
  // The SDK refuses a new capability once it has connected.
  if (!server.isConnected()) server.server.registerCapabilities(APPS_CAPABILITY);
  // A template stays out of the list that a person picks resources from.
  const template = new ResourceTemplate(MANIFEST_URI, { list: undefined });
  server.registerResource("chat-kit-manifest", template, {}, async (_uri, _variables, context) => {
    const all = await hideThrownMessage(() => Promise.all(installed.manifests.map((read) => read(context))));
    return manifestContents({ ...all[0], capabilities: all.flatMap((one) => one.capabilities) });
  });
  return installed;
}
