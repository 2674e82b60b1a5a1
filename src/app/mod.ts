/**
 * For the browser: the state of a card of your own, over an MCP Apps host or a remote kit.
 *
 * @module
 */

export { createFragment, type FragmentOptions } from "./fragment.ts";
export { type AppInfo, hostTransport } from "./host-transport.ts";
export { createEnvelopeStore } from "./store.ts";
export type { CardCommands, CardState, EnvelopeStore, HostContext, Transport } from "./state.ts";
