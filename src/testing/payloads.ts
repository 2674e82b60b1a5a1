/** The parameters of a `tools/call`. */
export interface Payload {
  /** The tool's name. */
  name: string;
  /** Its arguments. */
  arguments: Record<string, unknown>;
}

/** A call of a resource's action where each capability is a tool: `expense_pay`. */
export function flatPayload(resource: string, action: string, args: Record<string, unknown> = {}): Payload {
  return { name: `${resource}_${action}`, arguments: args };
}

/** A call of a resource's action where tools are grouped: `expense` with `action: "pay"`. */
export function groupedPayload(
  resource: string,
  action: string,
  args: Record<string, unknown> = {},
): Payload {
  return { name: resource, arguments: { ...args, action } };
}
