// The script of the card in a chat app.
import { h } from "preact";
import { hostTransport } from "../../runtime/host-transport.ts";
import { createPageStore } from "../../runtime/store.ts";
import { Card } from "./card.tsx";
import { mount } from "./mount.ts";

const transport = hostTransport({ name: "chat-kit card", version: "1" });
mount({ store: createPageStore(transport), transport }, () => h(Card, null));
