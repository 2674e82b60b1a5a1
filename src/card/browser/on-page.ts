// The script of the card as a web page. The page's <main> says where the kit is.
import { createEnvelopeStore, type Transport } from "../../app/mod.ts";
import { NO_ANSWER } from "../../app/outcome.ts";
import { ChatKitError } from "../../core/contract/error.ts";
import type { CapabilityInfo } from "../../core/contract/kit.ts";
import type { KitManifest } from "../../core/contract/manifest.ts";
import type { Action } from "../../core/contract/wire.ts";
import { httpKitCall } from "../../remote/http-call.ts";
import { request } from "../../remote/request.ts";
import { mountCard } from "./card.ts";
import { button, h } from "./dom.ts";
import { placeholder } from "./list.ts";
import { notice } from "./notice.ts";
import { startsOf } from "./starts.ts";

const main = document.querySelector("main")!;
const { baseUrl = "", token } = main.dataset;
const client = { baseUrl };
const auth = { token };

function start(capabilities: CapabilityInfo[]): void {
  const send = httpKitCall(client);
  const transport: Transport = {
    list: () => capabilities,
    call: async (capability, args) => (await send({ capability, args, auth })).envelope,
  };
  const store = createEnvelopeStore(transport);
  const starts = startsOf(capabilities);
  if (!starts.length) {
    return main.append(h("div", {}, placeholder("Nothing here is open to you")));
  }

  const choose = mountCard(main, store, transport);
  const tabs = starts.map((action) => button(action.title, "", () => (mark(action), choose(action))));
  function mark(current: Action | undefined): void {
    for (const [index, tab] of tabs.entries()) tab.ariaCurrent = starts[index] === current ? "true" : null;
  }
  let shown: string | undefined;
  store.subscribe(() => {
    const resource = store.getSnapshot().envelope?.resource;
    if (resource !== shown) mark(starts.find((action) => store.capabilityOf(action)!.resource === resource));
    shown = resource;
  });
  // Only a list is loaded without a click: opening a page must never make a write.
  const opens = store.capabilityOf(starts[0])!.kind === "list";
  if (starts.length > 1 || !opens) main.before(h("nav", { class: "tabs", "aria-label": "Start" }, tabs));
  if (opens) tabs[0].click();
}

request(client, { path: "manifest", auth }).then((manifest) => start((manifest as KitManifest).capabilities))
  .catch(
    (thrown) => {
      const error = ChatKitError.is(thrown) ? thrown : NO_ANSWER;
      const context = { host: {}, openLink: () => {} };
      main.append(h(
        "div",
        { role: "alert" },
        notice({ code: error.code, message: error.message }, [], context),
      ));
    },
  );
