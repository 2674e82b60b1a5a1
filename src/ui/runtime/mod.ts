/** Browser code for a card of your own. It manages the card's state, in a chat app or over a remote kit. */

export { createFragment, type FragmentOptions } from "./fragment.ts";
export { type AppInfo, hostTransport } from "./host-transport.ts";
export { createEnvelopeStore } from "./store.ts";
export type { CardCommands, CardState, EnvelopeStore, HostContext, Transport } from "./state.ts";
