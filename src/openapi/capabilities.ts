import { fieldsOf } from "../base/objects.ts";
import { clip } from "../base/text.ts";
import type { Capability, UntypedApi } from "../core/declare/api.ts";
import type { ExecuteContext } from "../core/declare/contexts.ts";
import { compileCapability } from "../core/declare/compile.ts";
import type { LintFinding } from "../core/inspect/lint.ts";
import { misspells, nearest } from "../schema/spelling.ts";
import { advertised } from "../schema/standard-schema.ts";
import { inputsOf } from "./arguments.ts";
import { ApiDocument, type Operation, textOf } from "./document.ts";
import { inputSchema } from "./input-schema.ts";
import type { OpenApiSourceOptions } from "./options.ts";
import { checkPath, requestFor } from "./request.ts";
import { send } from "./send.ts";

/** The capabilities of an API, for `createKit`. */
export type OpenApiCapabilities<Principal = unknown> = Capability<unknown, Principal, UntypedApi>[] & {
  /** Each operation that was left out, and why. */
  findings: LintFinding[];
};

/** The declaration of one operation's capability. */
export type Declaration = Parameters<typeof compileCapability>[0];

const OPTIONS = ["baseUrl", "include", "headers", "fetch", "timeoutMs", "lint"];
const MAX_DESCRIPTION_LENGTH = 1000;
const MOST_PRINTED = 10;

/** An API's answers often differ from its document. Clients check a result, so no schema is promised for it. */
const ANY_DATA = /* @__PURE__ */ advertised({});

/**
 * Makes a stateless capability of each operation in an OpenAPI document. An operation that can't be served is
 * left out, and is in `findings`.
 *
 * @example
 * ```ts ignore
 * const capabilities = capabilitiesFromOpenApi(document, {
 *   baseUrl: "https://api.example.com",
 *   include: ["listPets", "createPet"],
 *   headers: { authorization: `Bearer ${key}` },
 * });
 * ```
 */
export function capabilitiesFromOpenApi<Principal = unknown>(
  document: unknown,
  options: OpenApiSourceOptions<Principal>,
): OpenApiCapabilities<Principal> {
  return capabilitiesOf(
    document,
    options as OpenApiSourceOptions,
    (operation, declare) => declare(operation),
  );
}

/** As `capabilitiesFromOpenApi`, but `amend` may change each operation and its declaration. */
export function capabilitiesOf(
  given: unknown,
  options: OpenApiSourceOptions,
  amend: (operation: Operation, declare: (operation: Operation) => Declaration) => Declaration,
): OpenApiCapabilities {
  const checked = checkOptions(options);
  const document = new ApiDocument(given);
  const findings: LintFinding[] = [];
  function leaveOut(subject: string, fault: unknown): void {
    const reason = String(fieldsOf(fault).message).replace(/^Cannot define "\w+": /, "");
    findings.push({ rule: "operation-left-out", subject, message: `it is left out, because ${reason}` });
  }

  const capabilities = included(document.operations(leaveOut), options).flatMap((operation) => {
    try {
      return compileCapability(amend(operation, (amended) => declarationOf(document, amended, checked)));
    } catch (fault) {
      leaveOut(operation.name, fault);
      return [];
    }
  });
  if (options.lint !== false) print(findings);
  return Object.assign(capabilities, { findings });
}

function declarationOf(
  document: ApiDocument,
  operation: Operation,
  options: Parameters<typeof send>[0],
): Declaration {
  const { name, method, path, node, tags, reads } = operation;
  checkPath(path);
  const { headers = {} } = options;
  const ownHeaders = [...document.keyHeaders(), ...Object.keys(headers).map((key) => key.toLowerCase())];
  const inputs = inputsOf(document, operation, ownHeaders, typeof headers === "function");
  const [summary, details] = [textOf(node.summary), textOf(node.description)];
  const description = [node.deprecated === true && "Deprecated.", details ?? summary ?? `${method} ${path}`];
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
    input: inputSchema(document, inputs.arguments),
    view: ANY_DATA,
    execute: (args: Record<string, unknown>, context: ExecuteContext<unknown, unknown>) =>
      send(options, operation, requestFor(path, inputs, args), context),
  };
}

function included(operations: Operation[], { include }: OpenApiSourceOptions): Operation[] {
  if (include === undefined) return operations;
  if (typeof include === "function") return operations.filter((operation) => include(operation));
  const isNamed = (name: string, operation: Operation): boolean =>
    name === operation.name || name === operation.operationId;
  const stray = include.find((name) => !operations.some((operation) => isNamed(name, operation)));
  if (stray !== undefined) {
    const meant = nearest(stray, operations.map(({ name }) => name));
    throw mistake(
      `\`include\` names "${stray}", which is not in it${meant ? `; did you mean "${meant}"?` : ""}`,
    );
  }
  return operations.filter((operation) => include.some((name) => isNamed(name, operation)));
}

function checkOptions(options: OpenApiSourceOptions): Parameters<typeof send>[0] {
  // A misspelt `include` would serve the whole API.
  const stray = Object.keys(options ?? {}).find((key) => !OPTIONS.includes(key));
  if (stray) {
    const meant = OPTIONS.find((name) => misspells(stray, name));
    throw mistake(
      `\`${stray}\` is not an option; ${
        meant ? `did you mean \`${meant}\`?` : `it takes ${OPTIONS.join(", ")}`
      }`,
    );
  }
  const url = URL.canParse(options?.baseUrl) ? new URL(options.baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw mistake("`baseUrl` must be an http or https URL with no password or query");
  }
  const { include = [], timeoutMs = 1 } = options;
  if (!Array.isArray(include) && typeof include !== "function") {
    throw mistake("`include` must be a list or a function");
  }
  if (!(timeoutMs > 0)) throw mistake("`timeoutMs` must be a positive number");
  return { ...options, baseUrl: url.href.replace(/\/+$/, "") };
}

function print(findings: LintFinding[]): void {
  const lines = findings.slice(0, MOST_PRINTED).map(({ subject, message }) =>
    `chat-kit lint: ${subject}: ${message}`
  );
  if (findings.length > lines.length) {
    lines.push(`chat-kit lint: and ${findings.length - lines.length} more, in \`findings\``);
  }
  // A document's text must not act on the terminal.
  if (lines.length) console.error(lines.map((line) => line.replace(/\p{Cc}/gu, " ")).join("\n"));
}

function mistake(reason: string): TypeError {
  return new TypeError(`Cannot use the OpenAPI document: ${reason}`);
}
