import { digest } from "../../base/digest.ts";
import { fieldsOf } from "../../base/objects.ts";
import type { RecordType } from "../declare/operation.ts";
import type { RecordKey } from "../storage/history-store.ts";
import type { Target } from "./call.ts";
import type { KitHooks } from "./kit-options.ts";
import { synchronous } from "./hooks.ts";

/** A caller's name, if they have one. */
export function callerName(hooks: KitHooks, principal: unknown): string | undefined {
  if (hooks.callerId) return asName(synchronous("callerId", hooks.callerId(principal)));
  return asName(typeof principal === "string" ? principal : fieldsOf(principal).id);
}

/** A caller's tenant, if the kit has tenants and the caller has one. */
export function tenantOf(hooks: KitHooks, principal: unknown): string | undefined {
  const tenant: unknown = hooks.tenant && synchronous("tenant", hooks.tenant(principal));
  // Taking an object, such as a database's id type, for no tenant would merge all tenants.
  if (tenant && asName(tenant) === undefined) throw new TypeError("`tenant` must return a string");
  return asName(tenant);
}

/** Who owns a caller's idempotency keys: the caller within their tenant, unless `callerId` says. Null if they have no name. */
export function keyOwnerOf(hooks: KitHooks, principal: unknown): string | string[] | null {
  const name = callerName(hooks, principal) ?? null;
  const tenant = hooks.callerId ? undefined : tenantOf(hooks, principal);
  return name === null || tenant === undefined ? name : [tenant, name];
}

/** A caller's name for a history or a log. A principal that is the bearer token is shown as a short digest. */
export function shownName(
  hooks: KitHooks,
  principal: unknown,
  token: string | undefined,
): string | undefined {
  const name = callerName(hooks, principal);
  return name !== undefined && name === token && principal === token
    ? `token:${digest(name).slice(0, 12)}`
    : name;
}

/** The tenant within which a caller's records of this type have their ids, or null where ids are global. */
export function idScopeOf(type: RecordType | undefined, principal: unknown): string | null {
  if (typeof type?.hooks.idScope !== "function") return null;
  const scope = asName(synchronous("idScope", type.hooks.idScope(principal)));
  if (scope === undefined) throw new TypeError(`The \`idScope\` of "${type.name}" must return a string`);
  return scope;
}

/** The key that identifies a record across all tenants. */
export function recordKeyOf({ type, id }: Target, principal: unknown): RecordKey {
  const idScope = idScopeOf(type, principal);
  return idScope === null ? { resource: type.name, id } : { resource: type.name, id, idScope };
}

/** An id or a name as text. Stores give numbers as often as strings. */
export function asName(value: unknown): string | undefined {
  return ["string", "number", "bigint"].includes(typeof value) && value !== "" ? String(value) : undefined;
}

/** A record's version as an entry or an event stores it. */
export function asVersion(value: unknown): string | number | undefined {
  return typeof value === "number" ? value : asName(value);
}
