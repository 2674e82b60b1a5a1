import * as v from "valibot";
import { ChatKitError, toChatKitError } from "../../contract/error.ts";
import { encodeFile, mapFilesLater, takesFiles } from "../../contract/files.ts";
import type { AuthInfo, CallOptions, CapabilityInfo, Kit } from "../../contract/kit.ts";
import { type KitManifest, KitManifestSchema, MANIFEST_EXTRAS } from "../../contract/manifest.ts";
import { remoteCapabilities } from "../../contract/served-auth.ts";
import { TEXT_BUDGET } from "../../contract/text-budget.ts";
import type { CallResult } from "../../contract/wire.ts";
import { outcomeUnknown, requireEnvelope } from "./outcome.ts";
import { attachText, textOf } from "./owner-texts.ts";

/** One call, on its way to the kit that owns the data. */
export interface RemoteRequest extends CallOptions {
  /** The name to call. */
  capability: string;
  /** The arguments, unchecked, with each `File` as JSON. */
  args: unknown;
  /** The caller's credentials. The token is empty for a server's caller who has none: send that call as nobody. */
  auth?: AuthInfo;
}

/** Sends a call to the owner. Throws a ChatKitError if the owner refuses it. */
export type RemoteCall = (request: RemoteRequest) => Promise<{ envelope: CallResult; text?: string }>;

/** The options of {@linkcode createRemoteKit}. */
export interface RemoteKitOptions {
  /** The owner's manifest, as it was received. */
  manifest: unknown;
  /** The transport. */
  call: RemoteCall;
  /** Asks the owner what a caller may see. Without it, every caller sees every capability in the manifest. */
  listFor?(auth: AuthInfo | undefined): Promise<CapabilityInfo[]>;
}

/** Checks a manifest, and returns it as it is. Throws a TypeError on anything else. */
export function readManifest(manifest: unknown): KitManifest {
  const { issues } = v.safeParse(KitManifestSchema, manifest, { abortEarly: true });
  // valibot's message would quote the value, which may be another server's page.
  const fault = issues && `${v.getDotPath(issues[0]) ?? "it"} should be ${issues[0].expected}`;
  if (fault) throw new TypeError(`Cannot read the manifest: ${fault}`);
  return manifest as KitManifest;
}

/**
 * Creates a proxy for another kit, over any transport. It has that kit's schemas, envelopes, text and errors,
 * and adds no rules. For a kit's HTTP API, `connectKit` is simpler.
 *
 * @example
 * ```ts
 * import { createRemoteKit, type RemoteCall } from "@afford/chat-kit/remote";
 * declare const manifest: unknown; // manifestOf(kit), from the owner
 * declare const sendOverQueue: RemoteCall;
 *
 * const kit = createRemoteKit({ manifest, call: sendOverQueue });
 * ```
 */
export function createRemoteKit({ manifest, call, listFor }: RemoteKitOptions): Kit {
  const { capabilities: owners, version: _, text_budget, ...extras } = readManifest(manifest);
  // These are copies, so that an owner in the same process is not taken for a remote kit.
  const capabilities = owners.map((info) => ({ ...info }));
  const byName = new Map(capabilities.map((info) => [info.name, info]));
  if (byName.size < capabilities.length) {
    throw new TypeError("Cannot read the manifest: two capabilities have the same name");
  }
  for (const info of capabilities) remoteCapabilities.add(info);
  const withFiles = new Set(
    capabilities.filter((info) => takesFiles(info.input_schema)).map(({ name }) => name),
  );

  return {
    [MANIFEST_EXTRAS]: extras,
    [TEXT_BUDGET]: text_budget,
    list: () => [...capabilities],
    get: (name) => byName.get(name),
    describe: (_name, result) => textOf(result, text_budget),
    async listFor(auth): Promise<CapabilityInfo[]> {
      try {
        return listFor ? await listFor(auth) : [...capabilities];
      } catch (thrown) {
        throw toChatKitError(thrown);
      }
    },
    async call(capability, given, auth, options): Promise<CallResult> {
      const args = withFiles.has(capability) ? await withFilesAsJson(given) : given;
      try {
        const { envelope, text } = await call({ ...options, capability, args, auth });
        const result = requireEnvelope(envelope);
        if (typeof text === "string") attachText(result, text, text_budget);
        return result;
      } catch (thrown) {
        if (ChatKitError.is(thrown)) throw thrown;
        const { message, details } = toChatKitError(thrown);
        throw outcomeUnknown(message, thrown, details);
      }
    },
  } as Kit; // `Kit` does not declare the symbol keys
}

function withFilesAsJson(args: unknown): Promise<unknown> {
  return mapFilesLater(args, undefined, (file) => encodeFile(file as File))
    .catch((thrown) => Promise.reject(toChatKitError(thrown)));
}
