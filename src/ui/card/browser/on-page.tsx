// The script of the card as a web page. The page's <main> says where the kit is.
import { h } from "preact";
import { refusalOf } from "../../runtime/outcome.ts";
import type { Transport } from "../../runtime/state.ts";
import { createPageStore } from "../../runtime/store.ts";
import { isApprovalLink, proposalOf } from "../../../contract/approval-link.ts";
import type { CapabilityInfo } from "../../../contract/kit.ts";
import type { KitManifest } from "../../../contract/manifest.ts";
import { type Action, isCallResult } from "../../../contract/wire.ts";
import { card, type PageLinks } from "./context.ts";
import { main, mount } from "./mount.ts";
import { RefusalNotice } from "./notice.tsx";
import { addressOf } from "./page/addresses.ts";
import { apiAt } from "./page/api.ts";
import { Approval } from "./page/approval.ts";
import { ApprovalPage, LinkFault } from "./page/approval-page.tsx";
import { Page } from "./page/page.tsx";
import { createRouter } from "./page/router.ts";
import { startsOf } from "./page/starts.ts";

const { baseUrl = "", token } = main.dataset;
const [api, siteTitle] = [apiAt(baseUrl, token), document.title];

const isApproval = isApprovalLink(location.hash);
// An approval is a page of its own, so going to one or leaving one starts afresh.
addEventListener("popstate", (event) => {
  if (!isApproval && !isApprovalLink(location.hash)) return;
  event.stopImmediatePropagation();
  location.reload();
});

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

function addressOfRead(read: Action): string | undefined {
  const info = store.capabilityOf(read);
  return info && addressOf(info, read.args);
}

function setTitle(title: string | undefined): void {
  document.title = title ? `${title} · ${siteTitle}` : siteTitle;
}

function start(manifest: unknown): void {
  capabilities = (manifest as KitManifest).capabilities;
  if (isApproval) startApproval();
  else startBrowsing();
}

function startApproval(): void {
  const proposal = proposalOf(location.hash);
  // Opening a link runs the capability with "ask", which would not stop a read.
  const info = capabilities.find(({ name, read_only }) => name === proposal?.capability && !read_only);
  // A page around a frame could cover it, and trick the person into pressing Approve.
  if (top !== self || !proposal || !info) {
    const name = top !== self ? "linkInFrame" : proposal ? "linkNotAllowed" : "linkDamaged";
    return mount({ store, transport }, () => <LinkFault name={name} />);
  }
  const approval = new Approval(info, proposal);
  const page: PageLinks = { addressOf: addressOfRead, back: () => history.back(), setTitle };
  mount({ store, transport, page }, () => <ApprovalPage approval={approval} />);
  setTitle(info.title);
  // A click on a related record leaves this page for that record's.
  store.subscribe(() => {
    const { pending } = store.getSnapshot();
    if (pending) location.hash = addressOfRead(pending) ?? "";
  });
  approval.open();
}

function startBrowsing(): void {
  const starts = startsOf(capabilities);
  const home = starts.find((action) => store.capabilityOf(action)!.kind === "list");
  // The router subscribes to the store before the card does, so that it saves the scroll position before the
  // page is redrawn.
  const router = createRouter(store, capabilities, home);
  const page: PageLinks = { addressOf: addressOfRead, back: router.back, setTitle };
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
