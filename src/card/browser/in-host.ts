// The script of the card that an MCP Apps host frames.
import { createEnvelopeStore, hostTransport } from "../../app/mod.ts";
import { mountCard } from "./card.ts";

const transport = hostTransport({ name: "chat-kit card", version: "1" });
mountCard(document.querySelector("main")!, createEnvelopeStore(transport), transport);
