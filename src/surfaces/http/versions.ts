import { quote } from "../../base/text.ts";
import { invalidInput, requireArguments } from "../../contract/arguments.ts";
import { ChatKitError } from "../../contract/error.ts";
import { type CapabilityInfo, REQUIRE_VERSION } from "../../contract/kit.ts";
import type { CallResult } from "../../contract/wire.ts";

const MAX_TAGS = 10;
/** Proxies and clients refuse a whole response whose headers are too large. */
const MAX_TAG_LENGTH = 1024;

/** A tag in quotes, weak or not, or a bare version. */
const TAG = String.raw`(?:W/)?"([!#-~]*)"|(?!W/)([^\0- ",*\x7f-\uffff]+)`;
const TAG_LIST = new RegExp(String.raw`^(?:${TAG})(?:[ \t]*,[ \t,]*(?:${TAG}))*$`);

/** The `ETag` for a result, if it is a record that has a version and still exists. */
export function etagOf(result: CallResult): string | undefined {
  if ("items" in result || result.removed) return undefined;
  const version = String(result.version ?? "");
  if (!version.trim()) return undefined;
  const tag = `"${version.replace(/[^!-~]|["%,\\]/gu, escapeCharacter)}"`;
  return tag.length > MAX_TAG_LENGTH ? undefined : tag;
}

/**
 * The versions that an `If-Match` header allows, or undefined if it sets no condition on this call.
 * Throws INVALID_INPUT if the header can't be read, or disagrees with the `if_version` argument.
 */
export function allowedVersions(
  header: string | null | undefined,
  args: unknown,
  info: CapabilityInfo | undefined,
): string[] | undefined {
  if (header == null || header.trim() === "*") return undefined;
  const versions = parseTags(header.trim());
  // Only a transition checks a version. An edge may not know the name, and leaves that to the owner.
  if (info && info.kind !== "transition") return undefined;

  const argument = requireArguments(args).if_version;
  if (argument == null || typeof argument === "string" && !argument.trim()) return versions;
  if (typeof argument !== "object" && versions.includes(String(argument))) return [String(argument)];
  throw invalidInput([{ path: "if_version", message: "differs from the If-Match header; send only one" }]);
}

/** Calls with each version as `if_version`, until one is not stale. A stale version writes nothing. */
export async function callWithVersions(
  [version, ...others]: string[],
  args: unknown,
  call: (args: unknown) => Promise<CallResult>,
): Promise<CallResult> {
  try {
    return await call({ ...requireArguments(args), if_version: version, [REQUIRE_VERSION]: true });
  } catch (error) {
    if (others.length && isStaleVersion(error)) return callWithVersions(others, args, call);
    throw error;
  }
}

/** Whether an error is the refusal of a stale version. */
export function isStaleVersion(error: unknown): error is ChatKitError {
  return ChatKitError.is(error) && error.code === "CONFLICT" && error.kind === "stale_version";
}

function parseTags(header: string): string[] {
  if (!TAG_LIST.test(header)) throw badHeader(`expected a tag such as "3", received ${quote(header)}`);
  const tags = [...header.matchAll(new RegExp(TAG, "g"))];
  if (tags.length > MAX_TAGS) throw badHeader(`expected ${MAX_TAGS} tags at most, received ${tags.length}`);
  const versions = tags.map(([, quoted, bare]) => unescapeTag(quoted ?? bare));
  // The pipeline treats a blank `if_version` as absent, which would let the write through unchecked.
  if (versions.some((version) => !version.trim())) {
    throw badHeader("expected a version, received a blank tag");
  }
  return [...new Set(versions)];
}

function escapeCharacter(character: string): string {
  // Half of a surrogate pair has no form in UTF-8.
  return /\p{Surrogate}/u.test(character)
    ? `%u${character.charCodeAt(0).toString(16)}`
    : encodeURIComponent(character);
}

function unescapeTag(tag: string): string {
  try {
    return tag.replace(
      /%u([\da-f]{4})|(?:%[\da-f]{2})+/gi,
      (escaped, unit?: string) =>
        unit ? String.fromCharCode(parseInt(unit, 16)) : decodeURIComponent(escaped),
    );
  } catch {
    throw badHeader(`the tag ${quote(tag)} has a broken escape`);
  }
}

function badHeader(message: string): ChatKitError {
  return invalidInput([{ path: "If-Match", message }]);
}
