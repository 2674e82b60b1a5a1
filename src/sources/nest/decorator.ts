import { checkFields } from "../../core/declare/check-fields.ts";
import type { CallContext } from "../../core/declare/contexts.ts";
import type { Awaitable } from "../../base/awaitable.ts";
import type { CapabilityDeclaration, Confirm, GuardVerdict } from "../../core/declare/declarations.ts";
import { checkName, mistake } from "../../core/declare/mistakes.ts";
import { snakeCase } from "../openapi/names.ts";
import type { Schema } from "../../schema/standard-schema.ts";

/** What a marked route may declare. The rest comes from the app's OpenAPI document. */
export interface RouteDeclaration<Input = Record<string, unknown>, Principal = unknown, Ctx = unknown>
  extends
    Partial<
      Pick<
        CapabilityDeclaration<Ctx, Principal, unknown, string, Schema, unknown>,
        | "name"
        | "title"
        | "description"
        | "tags"
        | "annotations"
        | "examples"
        | "scopes"
        | "meta"
        | "readOnly"
        | "idempotencyKey"
        | "group"
        | "view"
        | "ui"
        | "fields"
      >
    > {
  /** The question that a person must agree to first. */
  confirm?: Confirm<[input: Input]>;
  /** Whether this input is allowed now. It runs before the person is asked, and before Nest's guards. */
  guard?: (input: Input, context: CallContext<Ctx, Principal>) => Awaitable<GuardVerdict>;
}

/** What `@Capability` leaves on a method. */
export type Mark = RouteDeclaration & { name: string };

/** The field that holds a capability's name, in its operation of the OpenAPI document. */
export const EXTENSION = "x-capability";

// deno-fmt-ignore
const FIELDS: (keyof RouteDeclaration)[] = [
  "name", "title", "description", "tags", "annotations", "examples", "scopes", "meta", "readOnly",
  "idempotencyKey", "group", "view", "ui", "fields", "confirm", "guard",
];

const MARK = "chat-kit/capability";
/** Where `@ApiExtension` of `@nestjs/swagger` keeps what it adds to an operation. */
const SWAGGER_EXTENSIONS = "swagger/apiExtension";

/** What `reflect-metadata`, which Nest loads, adds to `Reflect`. */
const metadata = Reflect as unknown as {
  getMetadata(key: string, target: object): object | undefined;
  defineMetadata(key: string, value: object, target: object): void;
};

/**
 * Marks a controller's route for `capabilitiesFromNest`. The default name of `InvoicesController.pay` is
 * `invoices_pay`. The sample needs Nest and TypeScript's `experimentalDecorators`.
 *
 * @example
 * ```ts ignore
 * import { Capability } from "@afford/chat-kit/nest";
 * import { Controller, Post } from "@nestjs/common";
 *
 * @Controller("invoices") class InvoicesController {
 *   @Capability({ title: "Pay invoice", confirm: "Pay this invoice?" }) @Post(":id/pay") pay() {}
 * }
 * ```
 */
export function Capability<Input = Record<string, unknown>, Principal = unknown, Ctx = unknown>(
  declaration: RouteDeclaration<Input, Principal, Ctx> = {},
): (prototype: object, method: string | symbol, descriptor: { value?: unknown }) => void {
  return (prototype, method, descriptor) => {
    const handler = descriptor?.value;
    if (typeof handler !== "function" || typeof prototype === "function") {
      throw new TypeError(
        "Cannot use @Capability here: it marks an instance method, with TypeScript's experimentalDecorators",
      );
    }
    const controller = prototype.constructor.name.replace(/Controller$/, "");
    const { name = snakeCase(`${controller} ${String(method)}`), title = "" } = declaration;
    checkName(name);
    checkFields(name, FIELDS, { ...declaration, title });
    if (markOf(handler)) throw mistake(name, "its method has @Capability twice; keep one");

    // The declaration stays out of the document, which may be published and can't hold functions.
    const given = Object.entries(declaration).filter(([, value]) => value !== undefined);
    metadata.defineMetadata(MARK, { ...Object.fromEntries(given), name }, handler);
    const extensions = metadata.getMetadata(SWAGGER_EXTENSIONS, handler);
    metadata.defineMetadata(SWAGGER_EXTENSIONS, { ...extensions, [EXTENSION]: name }, handler);
  };
}

/** The mark of a method, if it has one. */
export function markOf(handler: unknown): Mark | undefined {
  return typeof handler === "function" ? metadata.getMetadata(MARK, handler) as Mark : undefined;
}

/** Whether a method has Nest's `@Sse`. */
export function sendsEvents(handler: object): boolean {
  return Boolean(metadata.getMetadata("__sse__", handler));
}
