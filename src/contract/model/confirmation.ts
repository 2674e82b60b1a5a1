// Only a person confirms. These are the rules that hold wherever a model calls a kit.
import { parseWebUrl } from "../../base/base-url.ts";
import { randomKey } from "../../base/random-key.ts";
import { clip } from "../../base/text.ts";
import type { Issue } from "../../schema/issues.ts";
import { approvalLink } from "../approval-link.ts";
import { argumentsObject } from "../arguments.ts";
import { ChatKitError, confirmationOf } from "../error.ts";
import { filesLeftOut, takesOnlyFiles, withoutFiles } from "../files.ts";
import { ASK_TOKEN, AUTO_KEY, type CapabilityInfo, isAsk, type Kit } from "../kit.ts";
import { fieldAt } from "../text-arguments.ts";
import type { Action, ErrorKind } from "../wire.ts";

/** Who answers the question of a write that has `confirm`. */
export interface ConfirmOptions {
  /** Set to `"model"` for an agent that nobody watches. The model then gets the token, and nobody is asked. */
  confirmBy?: "person" | "model";
  /** The address of your `cardPage`. If a client can't ask the person, the model gives them a link to that page. */
  approvalUrl?: string | URL;
}

/** A write that is waiting for its confirmation. */
export interface Question {
  /** The kit's CONFIRMATION_REQUIRED, whose message is the question. */
  error: ChatKitError;
  /** The action that repeats the call with its token. */
  repeat: Action;
}

/** What a link needs to know of the kit, and of how its capabilities are named as tools. */
export interface LinkSetting extends ConfirmOptions {
  kit: Kit;
  capabilityOf(name: string, args: Action["args"]): CapabilityInfo | undefined;
  asTool(action: Action): Action;
}

/** A model has to copy the link, and a client must not cut it. */
const MAX_LINK_LENGTH = 8000;

/** The person reads the whole question on the page, and the model needs only its start. */
const MAX_QUESTION_LENGTH = 1000;

/** Throws a TypeError if the options are not valid. */
export function checkConfirmOptions(action: string, { confirmBy, approvalUrl }: ConfirmOptions): void {
  if (confirmBy !== undefined && confirmBy !== "person" && confirmBy !== "model") {
    throw new TypeError(`Cannot ${action}: \`confirmBy\` must be "person" or "model"`);
  }
  if (approvalUrl !== undefined && !parseWebUrl(approvalUrl)) {
    throw new TypeError(
      `Cannot ${action}: \`approvalUrl\` must be the whole address of a page, with no password, such as https://example.com/desk`,
    );
  }
}

/** Whether a model's arguments ask only for the question. */
export function onlyAsks(sent: unknown): boolean {
  return isAsk(argumentsObject(sent)?.confirm_token);
}

/** A model's arguments, with a person's token, if there is one, in place of any that the model sent. */
export function withPersonsToken(sent: unknown, token?: string): unknown {
  const args = argumentsObject(sent);
  if (!args || !token && !("confirm_token" in args)) return sent;
  const { confirm_token: models, ...rest } = args;
  const confirm_token = isAsk(models) ? ASK_TOKEN : token;
  return confirm_token ? { ...rest, confirm_token } : rest;
}

/** The question, if a call was refused for lack of a confirmation. */
export function questionIn(thrown: unknown): Question | undefined {
  const repeat = ChatKitError.is(thrown) && confirmationOf(thrown);
  return repeat ? { error: thrown, repeat } : undefined;
}

/** What a model that sent `"ask"` gets: the question, and no token. */
export function questionAlone({ error, repeat }: Question): ChatKitError {
  const { confirm_token: _, ...args } = repeat.args;
  return new ChatKitError(error.code, error.message, {
    details: error.details,
    allowed_next_actions: [{ ...repeat, args }],
  });
}

/** The refusal of a call whose client can't ask the person. It has a link if there is a page. */
export function askElsewhere(setting: LinkSetting, question: Question): ChatKitError {
  const [code, message] = [question.error.code, clip(question.error.message, MAX_QUESTION_LENGTH)];
  const link = linkFor(setting, question);
  if (link) {
    const start = "Nothing was done yet, because the person must approve this. Give them the link.";
    return link.error(code, `${start} ${link.advice} It asks: ${message}`);
  }
  if (!setting.approvalUrl) reportNoPerson(setting.kit);
  const reason = setting.approvalUrl
    ? "it is too large for a link"
    : "this chat app has no way to ask for it";
  return new ChatKitError(
    code,
    `Nothing was done. This needs a person's confirmation, and ${reason}. The question was: ${message}`,
    { kind: "no_person" },
  );
}

/** The refusal after a form that did not come back with a yes. Some clients refuse a form without showing it. */
export function notConfirmed(setting: LinkSetting, kind: ErrorKind, question?: Question): ChatKitError {
  const message = "The call was not confirmed, so nothing was done. The client may have answered without " +
    "asking the person. Do not try again unless they ask.";
  const link = question && linkFor(setting, question);
  return link
    ? link.error(
      "FORBIDDEN",
      `${message} If they saw no question, give them the link. ${link.advice}`,
      kind,
    )
    : new ChatKitError("FORBIDDEN", message, { kind });
}

/** A refusal as it is, or with a link if all that a model's write lacks is files, which a model seldom has. */
export function withLinkForFiles(
  setting: LinkSetting,
  name: string,
  sent: unknown,
  error: ChatKitError,
): ChatKitError {
  const issues = error.code === "INVALID_INPUT" && error.details?.issues as Issue[] | undefined;
  const args = issues && argumentsObject(sent);
  const info = args && setting.capabilityOf(name, args);
  if (!info || info.read_only) return error;
  const lacksFile = ({ code, path }: Issue): boolean =>
    code === "required" && takesOnlyFiles(fieldAt(path.split("."), info.input_schema));
  if (!issues.every(lacksFile)) return error;

  const { args: rest, files } = withoutFiles(args, info.input_schema);
  const needed = new Set([...issues.map(({ path }) => path), ...files]);
  const repeat = { capability: name, title: info.title, args: rest };
  const link = linkFor(setting, { error, repeat }, [...needed]);
  if (!link) return error;
  const message = `${error.message}. If you don't have the file, give the person the link. ${link.advice}`;
  return link.error(error.code, message, undefined, error.details);
}

interface Link {
  /** The sentences that tell a model what the person must attach, and how to learn the result. */
  advice: string;
  error(code: string, message: string, kind?: ErrorKind, details?: object): ChatKitError;
}

function linkFor(
  setting: LinkSetting,
  { error, repeat }: Question,
  files: string[] = filesLeftOut(error),
): Link | undefined {
  const info = setting.capabilityOf(repeat.capability, repeat.args);
  if (!setting.approvalUrl || !info) return undefined;
  const { confirm_token: _token, idempotency_key: _key, [AUTO_KEY]: _autoKey, ...args } = repeat.args;
  // A grouped tool's `action` is no argument of the capability, unless that declares it.
  if (!info.input_schema.properties?.action) delete args.action;
  const tenant = error.details?.tenant_digest as string | undefined;
  const url = approvalLink(setting.approvalUrl, {
    capability: info.name,
    args,
    key: randomKey(),
    files,
    tenant,
  });
  if (url.length > MAX_LINK_LENGTH) return undefined;

  const get = info.kind === "transition" ? setting.kit.get(`${info.resource}_get`) : undefined;
  const read = get && setting.asTool({ capability: get.name, title: get.title, args: { id: args.id } });
  const attach = files.length
    ? `A link holds no file, so tell them to attach ${files.join(", ")} there. `
    : "";
  return {
    advice: attach +
      (read
        ? "When they have answered, read the record to learn the result."
        : "The page shows them the result, so ask them for it."),
    error: (code, message, kind, details) =>
      new ChatKitError(code, message, {
        kind,
        details: { ...details, url },
        allowed_next_actions: read && [read],
      }),
  };
}

const reported = new WeakSet<Kit>();

function reportNoPerson(kit: Kit): void {
  if (reported.has(kit)) return;
  reported.add(kit);
  console.error(
    "chat-kit: a write needs confirmation, and its client can't ask a person. Set `approvalUrl` to the address of " +
      'your cardPage, or set `confirmBy: "model"` for an agent that nobody watches.',
  );
}
