import { AsyncLocalStorage } from "node:async_hooks";
import { isObject, valueAt } from "../../base/objects.ts";
import type { UntypedApi } from "../../contract/kit.ts";
import type { Capability } from "../../core/declare/api.ts";
import { mistake } from "../../core/declare/mistakes.ts";
import { checkOptionNames } from "../../schema/check-spelling.ts";
import { capabilitiesOf, type Declaration } from "../openapi/capabilities.ts";
import { ApiDocument, type Operation } from "../openapi/document.ts";
import type { OpenApiSourceOptions } from "../openapi/options.ts";
import { hasStarted, isNestApp, marksIn, type NestApp } from "./app.ts";
import { EXTENSION, type Mark } from "./decorator.ts";
import { injectorFor } from "./inject.ts";

/** How the routes are called. The app's guards see what `headers` gives, and nothing else of the caller. */
export type NestOptions<Principal = unknown> = Pick<OpenApiSourceOptions<Principal>, "headers" | "timeoutMs">;

/**
 * Creates a capability for each route that has `@Capability`. Calls go through the app in this process, so its
 * middleware, guards, pipes, interceptors and filters run. Call it before the app starts. It rejects if a marked
 * route can't be served.
 *
 * @example
 * ```ts
 * import { capabilitiesFromNest } from "@afford/chat-kit/nest";
 *
 * declare const app: Parameters<typeof capabilitiesFromNest>[0]; // from NestFactory.create()
 * declare const openApiDocument: unknown; // from SwaggerModule.createDocument()
 *
 * const capabilities = await capabilitiesFromNest(app, openApiDocument, {
 *   headers: (user: { token: string }) => ({ authorization: `Bearer ${user.token}` }),
 * });
 * ```
 */
// deno-lint-ignore require-await
export async function capabilitiesFromNest<Principal = unknown>(
  app: NestApp,
  document: unknown,
  options: NestOptions<Principal> = {},
): Promise<Capability<unknown, Principal, UntypedApi>[]> {
  if (!isNestApp(app)) throw cannotUse("pass what NestFactory.create() resolves to");
  if (hasStarted(app)) throw cannotUse("call capabilitiesFromNest before app.listen() or app.init()");
  checkOptionNames("use the Nest app", options, ["headers", "timeoutMs"]);
  const marks = marksIn(app);
  if (!marks.size) throw cannotUse("none of its routes has @Capability");

  const api = new ApiDocument(document);
  const operations = api.operations(() => {});
  const byOperation = new Map([...marks.values()].map((mark) => [routeOf(mark, operations, api).name, mark]));

  const inject = injectorFor(app);
  const running = new AsyncLocalStorage<string>();
  const capabilities = capabilitiesOf(document, {
    ...options as NestOptions,
    baseUrl: "http://localhost",
    // The author chose each route by hand, so a DELETE confirms only if its mark says so.
    include: ({ name }) => byOperation.has(name),
    fetch: (url, init) => inject(running.getStore()!, url, init),
    lint: false,
  }, (operation, declare) => {
    const mark = byOperation.get(operation.name)!;
    // A search is often a POST, so the mark's `readOnly` overrides the HTTP method.
    const declaration = declare({ ...operation, reads: mark.readOnly ?? operation.reads });
    const execute = declaration.execute as (...args: unknown[]) => unknown;
    return {
      ...declaration,
      ...mark,
      annotations: { ...declaration.annotations, ...mark.annotations },
      execute: (...args) => running.run(mark.name, execute, ...args),
    } as Declaration;
  });
  for (const { subject, message } of capabilities.findings) {
    const mark = byOperation.get(subject);
    if (mark) throw mistake(mark.name, message.replace("it is left out, because ", ""));
  }
  return [...capabilities];
}

/** Finds the operation of a marked method. Throws unless there is exactly one, and it can be called. */
function routeOf({ name }: Mark, operations: Operation[], api: ApiDocument): Operation {
  const routes = operations.filter(({ node }) => node[EXTENSION] === name);
  if (!routes.length) {
    throw mistake(name, "the document has no route for it; mark a route that Swagger does not exclude");
  }
  if (routes.length > 1) {
    const listed = routes.map(({ method, path }) => `${method} ${path}`).join(", ");
    throw mistake(name, `it has several routes (${listed}); mark a method that has one`);
  }
  const body = valueAt(api.resolve(routes[0].node.requestBody), ["content", "application/json", "schema"]);
  const { properties, additionalProperties } = api.resolve(body);
  if (isObject(properties) && !Object.keys(properties).length && !additionalProperties) {
    throw mistake(
      name,
      "the document shows no fields in its body; add @ApiProperty to the fields of its DTO",
    );
  }
  return routes[0];
}

function cannotUse(reason: string): TypeError {
  return new TypeError(`Cannot use the Nest app: ${reason}`);
}
