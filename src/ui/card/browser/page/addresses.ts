// An address is the URL's fragment, so it needs no route on the server: #/order?state=paid is a list,
// #/order/o1 is a record, and #/exchange_rate is a capability that has no record. An address never identifies
// the user.
import { parseJson } from "../../../../base/json.ts";
import type { CapabilityInfo } from "../../../../contract/kit.ts";
import type { Action } from "../../../../contract/wire.ts";

/** The address of what a capability shows. */
export function addressOf(info: CapabilityInfo, args: Action["args"]): string {
  const { kind, name, resource } = info;
  if (kind === "get") return `#/${resource}/${encodeURIComponent(String(args.id))}`;
  if (kind !== "list") return `#/${name}`;
  const filters = Object.entries(args).filter(([key, value]) => key !== "cursor" && value !== undefined)
    // Text that would be read back as something else is quoted.
    .map((
      [key, value],
    ) => [key, filterOf(info, key, `${value}`) === value ? `${value}` : JSON.stringify(value)]);
  return `#/${resource}${filters.length ? `?${new URLSearchParams(filters)}` : ""}`;
}

/** The action that an address stands for. Undefined if there is none that this caller may see. */
export function actionAt(address: string, known: CapabilityInfo[]): Action | undefined {
  const [, name, id, query] = /^#\/(\w+)(?:\/([^?]+)|\/)?(?:\?(.*))?$/.exec(address) ?? [];
  const kind = id ? "get" : "list";
  const info = known.find((one) => one.resource === name && one.kind === kind) ??
    known.find((one) => !id && one.name === name && (one.kind === "stateless" || one.kind === "create"));
  if (!info) return undefined;
  const filters = [...new URLSearchParams(info.kind === "list" ? query : "")].map((
    [key, text],
  ) => [key, filterOf(info, key, text)]);
  // Unlike `decodeURIComponent`, this never throws on an address that was cut short.
  const args = id
    ? { id: new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id") }
    : Object.fromEntries(filters);
  return { capability: info.name, title: info.title, args };
}

/** A filter's value is JSON, unless the filter accepts only strings or the value is not valid JSON. */
function filterOf({ input_schema }: CapabilityInfo, key: string, text: string): unknown {
  const value = input_schema.properties?.[key]?.type === "string" ? undefined : parseJson(text);
  return value === undefined ? text : value;
}
