// The script of the card as a web page. The page's <main> says where the kit is.
import { refusalOf } from "../../runtime/outcome.ts";
import type { Transport } from "../../runtime/state.ts";
import { createPageStore } from "../../runtime/store.ts";
import type { CapabilityInfo } from "../../../contract/kit.ts";
import type { KitManifest } from "../../../contract/manifest.ts";
import { isCallResult } from "../../../contract/wire.ts";
import { card, type PageLinks } from "./context.ts";
import { h } from "./dom.ts";
import { main, mount } from "./mount.ts";
import { RefusalNotice } from "./notice.tsx";
import { addressOf } from "./page/addresses.ts";
import { apiAt } from "./page/api.ts";
import { Page } from "./page/page.tsx";
import { createRouter } from "./page/router.ts";
import { startsOf } from "./page/starts.ts";

const { baseUrl = "", token } = main.dataset;
const [api, siteTitle] = [apiAt(baseUrl, token), document.title];

let capabilities: CapabilityInfo[] = [];
const transport: Transport = {
  list: () => capabilities,
  async call(capability, args, _auth, options) {
    const body = await api(capability, args, options?.signal);
    if (isCallResult(body)) return body;
    throw new TypeError("The response is not an envelope");
  },
};
const store = createPageStore(transport);

function start(manifest: unknown): void {
  capabilities = (manifest as KitManifest).capabilities;
  const starts = startsOf(capabilities);
  const home = starts.find((action) => store.capabilityOf(action)!.kind === "list");
  // The router subscribes to the store before the card does, so that it saves the scroll position before the
  // page is redrawn.
  const router = createRouter(store, capabilities, home);
  const page: PageLinks = {
    addressOf(read) {
      const info = store.capabilityOf(read);
      return info && addressOf(info, read.args);
    },
    back: router.back,
    setTitle: (title) => void (document.title = title ? `${title} · ${siteTitle}` : siteTitle),
  };
  mount({ store, transport, page }, () => <Page router={router} starts={starts} />);
  addEventListener("beforeunload", (event) => card.flow.hasUnsaved() && event.preventDefault());
  router.load();
}

api("manifest").then(start, (thrown) => {
  const error = { ...refusalOf(thrown), details: undefined };
  mount({ store, transport }, () => (
    <div class="sheet" role="alert">
      <RefusalNotice error={error} />
    </div>
  ));
});
