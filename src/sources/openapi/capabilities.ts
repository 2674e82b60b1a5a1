import { parseBaseUrl } from "../../base/base-url.ts";
import { fieldsOf } from "../../base/objects.ts";
import { clip } from "../../base/text.ts";
import type { UntypedApi } from "../../contract/kit.ts";
import type { Capability } from "../../core/declare/api.ts";
import type { ExecuteContext } from "../../core/declare/contexts.ts";
import { compileCapability } from "../../core/declare/compile.ts";
import { type LintFinding, printFindings } from "../../contract/lint.ts";
import { checkOptionNames } from "../../schema/check-spelling.ts";
import { nearest } from "../../schema/spelling.ts";
import { advertised } from "../../schema/standard-schema.ts";
import { inputsOf, type Supplied } from "./arguments.ts";
import { ApiDocument, type Operation, textOf } from "./document.ts";
import { inputSchema } from "./input-schema.ts";
import type { OpenApiSourceOptions } from "./options.ts";
import { type ApiRequest, checkPath, requestFor } from "./request.ts";
import { send, type SendOptions } from "./send.ts";

/** The capabilities of an API, for `createKit`. */
export type OpenApiCapabilities<Principal = unknown> = Capability<unknown, Principal, UntypedApi>[] & {
  /** Each operation that was left out, with the reason, and each name in `omit` that matches nothing. */
  findings: LintFinding[];
};

/** The declaration of one operation's capability. */
export type Declaration = Parameters<typeof compileCapability>[0];

const OPTIONS = ["baseUrl", "include", "headers", "omit", "fetch", "timeoutMs", "lint"];
const MAX_DESCRIPTION_LENGTH = 1000;

/** Responses often differ from the document, and clients validate results, so the output schema allows anything. */
const ANY_DATA = /* @__PURE__ */ advertised({});

/**
 * Creates a stateless capability for each operation in an OpenAPI document. An operation that can't be served
 * is left out, and is listed in the result's `findings`.
 *
 * @example
 * ```ts
 * import { createKit } from "@afford/chat-kit";
 * import { capabilitiesFromOpenApi } from "@afford/chat-kit/openapi";
 *
 * declare const openApiDocument: unknown, key: string;
 * declare function userOf(token?: string): Promise<string | null>; // verifies the token
 *
 * const capabilities = capabilitiesFromOpenApi(openApiDocument, {
 *   baseUrl: "https://api.example.com",
 *   include: ["listPets", "createPet"],
 *   headers: { authorization: `Bearer ${key}` },
 * });
 * const kit = createKit({ capabilities, ctx: {}, principal: (auth) => userOf(auth?.token) });
 * ```
 */
export function capabilitiesFromOpenApi<Principal = unknown>(
  document: unknown,
  options: OpenApiSourceOptions<Principal>,
): OpenApiCapabilities<Principal> {
  return capabilitiesOf(
    document,
    options as OpenApiSourceOptions, // the principal is only passed back to `headers`
    (operation, declare) => declare(operation),
  );
}

/** As `capabilitiesFromOpenApi`, but `customize` may change each operation and its declaration. */
export function capabilitiesOf(
  given: unknown,
  options: OpenApiSourceOptions,
  customize: (operation: Operation, declare: (operation: Operation) => Declaration) => Declaration,
): OpenApiCapabilities {
  const checked = checkOptions(options);
  const document = new ApiDocument(given);
  const { headers = {}, omit = [] } = options;
  const omitted = new Set<string>();
  const supplied: Supplied = {
    headers: [...document.keyHeaders(), ...Object.keys(headers).map((key) => key.toLowerCase())],
    mayHaveHeaders: typeof headers === "function",
    omits: (name) => omit.includes(name) && !!omitted.add(name),
  };
  const findings: LintFinding[] = [];
  function leaveOut(subject: string, error: unknown): void {
    const reason = String(fieldsOf(error).message).replace(/^Cannot define "\w+": /, "");
    findings.push({ rule: "operation-left-out", subject, message: `it is left out, because ${reason}` });
  }

  const capabilities = included(document.operations(leaveOut), options).flatMap((operation) => {
    try {
      return compileCapability(
        customize(operation, (customized) => declarationOf(document, customized, supplied, checked)),
      );
    } catch (error) {
      leaveOut(operation.name, error);
      return [];
    }
  });
  for (const subject of omit.filter((name) => !omitted.has(name))) {
    const message =
      "`omit` names it, but no operation has a query parameter, header or body field of that name";
    findings.push({ rule: "nothing-omitted", subject, message });
  }
  if (options.lint !== false) printFindings(findings, "`findings`");
  return Object.assign(capabilities, { findings });
}

function declarationOf(
  document: ApiDocument,
  operation: Operation,
  supplied: Supplied,
  options: SendOptions,
): Declaration {
  const { name, method, path, node, tags, reads } = operation;
  checkPath(path);
  if (!/^(?!(TRACE|TRACK|CONNECT)$)[\w-]+$/i.test(method)) throw new Error(`fetch can't send a ${method}`);
  const inputs = inputsOf(document, operation, supplied);
  const [summary, details] = [textOf(node.summary), textOf(node.description)];
  const description = [node.deprecated === true && "Deprecated.", details ?? summary ?? `${method} ${path}`];
  // With no `include`, nobody has chosen to let a model delete with the author's key.
  const confirms = method === "DELETE" && options.include === undefined;
  return {
    name,
    title: clip(summary?.replace(/\s+/g, " ") ?? `${method} ${path}`, 100),
    description: clip(description.filter(Boolean).join(" "), MAX_DESCRIPTION_LENGTH),
    tags,
    readOnly: reads,
    idempotencyKey: reads ? undefined : "optional",
    // A call mostly waits on the API, so it must not hold a connection of the kit's database.
    transaction: reads ? undefined : false,
    annotations: method === "PUT" || method === "DELETE" ? { idempotentHint: true } : undefined,
    confirm: confirms ? (args) => deleteQuestion(requestFor(path, inputs, fieldsOf(args))) : undefined,
    input: inputSchema(document, inputs.arguments),
    view: ANY_DATA,
    execute: (args: Record<string, unknown>, context: ExecuteContext<unknown, unknown>) =>
      send(options, operation, inputs, args, context),
  };
}

/** The question shows the request itself, since a document's summary does not say which record is deleted. */
function deleteQuestion({ target, body }: ApiRequest): string {
  return `Send DELETE ${target}${body ? ` with ${clip(body, MAX_DESCRIPTION_LENGTH)}` : ""}?`;
}

function included(operations: Operation[], { include }: OpenApiSourceOptions): Operation[] {
  if (include === undefined) return operations;
  if (typeof include === "function") return operations.filter((operation) => include(operation));
  const isNamed = (name: string, operation: Operation): boolean =>
    name === operation.name || name === operation.operationId;
  const unknownName = include.find((name) => !operations.some((operation) => isNamed(name, operation)));
  if (unknownName !== undefined) {
    const meant = nearest(unknownName, operations.map(({ name }) => name));
    throw mistake(
      `\`include\` names "${unknownName}", which is not one of its operations${
        meant ? `; did you mean "${meant}"?` : ""
      }`,
    );
  }
  return operations.filter((operation) => include.some((name) => isNamed(name, operation)));
}

function checkOptions(options: OpenApiSourceOptions): SendOptions {
  // A misspelt `include` would serve the whole API.
  checkOptionNames("use the OpenAPI document", options ?? {}, OPTIONS);
  const url = parseBaseUrl(options?.baseUrl);
  if (!url) {
    throw mistake("`baseUrl` must be an http or https URL with no password or query");
  }
  const { include = [], timeoutMs = 1 } = options;
  if (!Array.isArray(include) && typeof include !== "function") {
    throw mistake("`include` must be a list or a function");
  }
  if (!Array.isArray(options.omit ?? [])) throw mistake("`omit` must be a list");
  if (!(timeoutMs > 0)) throw mistake("`timeoutMs` must be a positive number");
  return { ...options, baseUrl: url.href.replace(/\/+$/, "") };
}

function mistake(reason: string): TypeError {
  return new TypeError(`Cannot use the OpenAPI document: ${reason}`);
}
