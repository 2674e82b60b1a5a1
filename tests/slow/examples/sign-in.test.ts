// examples/sign-in, with the SDK's client, Chromium, and oidc-provider as the upstream.
import { join } from "node:path";
import { UnauthorizedError } from "@modelcontextprotocol/client";
import type { Browser, Page } from "playwright-core";
import { createApp } from "../../../examples/sign-in/app.ts";
import { settingsFrom } from "../../../examples/sign-in/settings.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { useFolders } from "../../support/folders.ts";
import { startServer } from "../../support/processes.ts";
import { bearer, post, serve } from "../../support/servers.ts";
import {
  clientMetadata,
  launchBrowser,
  startChatApp,
  startFront,
  startUpstream,
} from "../support/sign-in.ts";

const PASSWORD = crypto.randomUUID();
/** Never looked up: the example is given a fetcher that reads the document from loopback. */
const DOCUMENT_URL = "https://chat.example.com/client.json";
const MEMBERS = JSON.stringify({
  acme: ["ada@example.com", "Grace@example.com", "unverified@example.com"],
  globex: ["ada@example.com"],
});

describe("the sign-in example", () => {
  const newFolder = useFolders();
  let browser: Browser;
  let page: Page;
  let front: Awaited<ReturnType<typeof startFront>>;
  let upstream: Awaited<ReturnType<typeof startUpstream>>;
  let site: Awaited<ReturnType<typeof serve>>;
  let callback: string;

  beforeAll(async () => {
    [browser, front] = await Promise.all([launchBrowser(), startFront()]);
    page = await browser.newPage();
    upstream = await startUpstream(`${front.url}/auth/callback/upstream`);
    // The chat app's own site.
    site = await serve((request, response) => {
      const isDocument = request.url === "/client.json";
      const document = { client_id: DOCUMENT_URL, ...clientMetadata("Published chat", callback) };
      response.setHeader("content-type", isDocument ? "application/json" : "text/html");
      response.end(isDocument ? JSON.stringify(document) : "<p>The chat app</p>");
    });
    callback = `${site.url}/callback`;
    const file = join(newFolder(), "sign-in.db");
    const settings = settingsFrom(
      { SIGN_IN_DB: file, SIGN_IN_PASSWORD: PASSWORD, SIGN_IN_MEMBERS: MEMBERS, ...upstream.env },
      front.url,
    );
    front.use(await createApp(settings, (url) => fetch(site.url + new URL(String(url)).pathname)));
  });
  afterAll(() => Promise.all([browser.close(), front.close(), upstream.close(), site.close()]));

  /** A chat app that needs a sign-in, and a signed-out browser on the page that the app opened. */
  async function begin(
    { name = "Chat", tenant = "acme", origin = front.url, documentUrl = undefined as string | undefined } =
      {},
  ) {
    const app = await startChatApp(`${origin}/${tenant}/mcp`, callback, name, documentUrl);
    await page.context().clearCookies();
    await page.goto(app.kept.signInUrl);
    return app;
  }

  // A click would first wait for the button to hold still over several frames.
  const press = (name: string) => page.getByRole("button", { name }).press("Enter");

  async function signInUpstream(user: string) {
    await press("Continue with 127.0.0.1");
    await page.getByLabel("User").fill(user);
    await press("Sign in upstream");
  }

  async function signInLocally(password = PASSWORD) {
    await page.getByLabel("Email").fill("local@example.com");
    await page.getByLabel("Password").fill(password);
    await press("Continue with a password");
  }

  /** Presses a button, and returns what the chat app is sent. */
  async function answer(button = "Allow as") {
    await press(button);
    await page.waitForURL(`${callback}?*`);
    return new URL(page.url()).searchParams;
  }

  it("signs in a client that registers itself, after a consent page, and steps up for a scope", async () => {
    const visits = upstream.visits.length;
    const app = await begin();
    const text = await page.innerText("main");
    for (const part of ["Allow Chat to", "notes:read", callback]) expect(text).toContain(part);
    expect(text).not.toContain("notes:write");
    expect(upstream.visits).toHaveLength(visits);

    await signInUpstream("ada");
    await app.finish(await answer("Allow as ada@example.com"));
    expect(upstream.visits).toHaveLength(visits + 1);
    await expect(app.call("notes_add", { text: "Too early" })).rejects.toThrow(UnauthorizedError);

    await page.goto(app.kept.signInUrl);
    expect(await page.innerText("main")).toContain("notes:write");
    await app.finish(await answer());
    await app.call("notes_add", { text: "Buy milk" });
    expect(await app.call("notes_list")).toEqual({ notes: ["Buy milk"] });

    // The browser is signed in now, and another client still has to ask.
    const other = await startChatApp(`${front.url}/globex/mcp`, callback, "Other");
    await page.goto(other.kept.signInUrl);
    expect(await page.innerText("h1")).toContain("Other");
    await other.finish(await answer());
    expect(await other.call("notes_list")).toEqual({ notes: [] });
  });

  it("signs in a client by its metadata document, for one tenant only", async () => {
    const app = await begin({ documentUrl: DOCUMENT_URL });
    expect(await page.innerText("h1")).toContain("Published chat");
    await signInUpstream("grace");
    await app.finish(await answer());
    expect(app.kept.client.client_id).toBe(DOCUMENT_URL);
    expect(await app.call("notes_list")).toEqual({ notes: [] });

    const headers = bearer(app.kept.tokens.access_token);
    const statusAt = async (tenant: string) =>
      (await post(`${front.url}/${tenant}/api/kit/notes_list`, {}, headers)).status;
    expect([await statusAt("acme"), await statusAt("globex")]).toEqual([200, 401]);
    expect(await app.refresh(app.kept.tokens.refresh_token, `${front.url}/globex/mcp`)).toBe(
      "invalid_target",
    );
  });

  it("signs in the local account with its password alone, and rotates refresh tokens", async (test) => {
    const app = await begin();
    await signInLocally("not the password");
    expect(await page.getByRole("alert").innerText()).toContain("email or the password is wrong");
    await signInLocally();
    await app.finish(await answer());

    const first = app.kept.tokens.refresh_token;
    app.loseAccessToken();
    expect(await app.call("notes_list")).toEqual({ notes: [] });
    expect(app.kept.tokens.refresh_token).not.toBe(first);
    test.mock.timers.enable({ apis: ["Date"], now: Date.now() + 31_000 });
    expect(await app.refresh(first)).toBe("invalid_grant");
  });

  it("answers every one of several calls that refresh the same token at once", async () => {
    const app = await begin();
    await signInLocally();
    await app.finish(await answer());
    app.loseAccessToken();
    const results = await Promise.all(Array.from({ length: 6 }, () => app.call("notes_list")));
    expect(results).toEqual(Array(6).fill({ notes: [] }));
    // These leave at the same moment, so some arrive while the first is being answered.
    const token = app.kept.tokens.refresh_token;
    expect(await Promise.all(Array.from({ length: 12 }, () => app.refresh(token)))).toEqual(
      Array(12).fill("granted"),
    );
  });

  it("lets a person change account, although the upstream provider remembers them, and sign out", async () => {
    const app = await begin();
    await signInUpstream("ada");
    await press("Use another account");
    await signInUpstream("grace");
    await app.finish(await answer("Allow as grace@example.com"));

    await page.goto(`${front.url}/sign-out`);
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
    const accountPage = async () => (await fetch(page.url(), { headers: { cookie } })).text();
    expect((await post(page.url(), {}, { cookie, origin: site.url })).status).toBe(403);
    expect(await accountPage()).toContain("grace@example.com");
    await press("Sign out");
    await page.getByRole("heading", { name: "You are signed out" }).waitFor();
    expect(await accountPage()).not.toContain("grace@example.com");
    await page.goto(app.kept.signInUrl);
    expect(await page.innerText("main")).toContain("Continue with a password");
  });

  it("lets only a tenant's members use it, and only with a verified address", async () => {
    for (const [user, tenant] of [["grace", "globex"], ["mallory", "acme"], ["unverified", "acme"]]) {
      const app = await begin({ tenant });
      await signInUpstream(user);
      expect(await page.getByRole("alert").innerText()).toContain(`is not a member of ${tenant}`);
      expect(await page.getByRole("button").allInnerTexts()).toEqual(["Use another account", "Deny"]);

      // The page only explains. It is the kit that refuses.
      await page.getByRole("button", { name: "Deny" }).evaluate((button) => button.value = "allow");
      await app.finish(await answer("Deny"));
      const headers = bearer(app.kept.tokens.access_token);
      expect((await post(`${front.url}/${tenant}/api/kit/notes_list`, {}, headers)).status).toBe(403);
    }
  });

  it("explains an error from the upstream provider, and lets the person try again", async () => {
    const app = await begin();
    await press("Continue with 127.0.0.1");
    await press("Cancel upstream");
    expect(await page.getByRole("alert").innerText()).toContain("was cancelled or refused");
    await signInUpstream("grace");
    await app.finish(await answer());
    expect(await app.call("notes_list")).toEqual({ notes: [] });

    // With no state, nothing says which app was asking.
    for (const path of ["/auth/callback/upstream?error=Call+us", "/sign-in/error?error=constructor"]) {
      await page.goto(front.url + path);
      expect(await page.getByRole("alert").innerText()).toMatch(/^[\w ,]+\. Start again from your app\.$/);
    }
  });

  it("refuses a reused code and a wrong verifier", async () => {
    const app = await begin();
    await signInLocally();
    const code = await answer();
    expect([await app.redeem(code), await app.redeem(code)]).toEqual(["granted", "invalid_grant"]);
    await page.goto(app.kept.signInUrl);
    expect(await app.redeem(await answer(), "x".repeat(43))).toBe("invalid_grant");
  });

  it("does not give the local account to someone upstream who has its address", async () => {
    await begin();
    await signInUpstream("local");
    expect(await page.getByRole("alert").innerText()).toContain("already has this email address");
    await signInLocally();
    expect((await answer()).has("code")).toBe(true);
  });

  it("refuses an upstream sign-in in a browser that did not consent to it", async () => {
    await begin();
    await press("Continue with 127.0.0.1");
    await page.getByLabel("User").waitFor();
    await page.context().clearCookies();
    await page.goto(upstream.url + upstream.visits.at(-1));
    await page.getByLabel("User").fill("ada");
    await press("Sign in upstream");
    expect(await page.getByRole("alert").innerText()).toContain("began in another browser");
  });

  it("shows a client's name as text, and tells the client of a denial", async () => {
    const name = `</bdi><img src="/x"> & "Co"`;
    await begin({ name });
    expect(await page.innerText("h1")).toBe(`Allow ${name} to use your notes?`);
    expect(Object.fromEntries(await answer("Deny")))
      .toEqual({ error: "access_denied", state: "the-state", iss: `${front.url}/auth` });
  });

  it("has a consent page that can't be framed, forged, changed or skipped", async () => {
    const visits = upstream.visits.length;
    await begin();
    const consentUrl = page.url();

    await page.goto(site.url);
    await page.setContent(`<iframe src="${consentUrl}"></iframe>
      <form method="post" action="${consentUrl}"><button name="choice" value="upstream">Win</button></form>`);
    expect(await page.frames()[1].getByRole("button", { name: "Deny" }).count()).toBe(0);
    await press("Win");
    expect(await page.getByRole("alert").innerText()).toContain("another site");

    const changed = new URL(consentUrl);
    changed.searchParams.set("redirect_uri", `${site.url}/elsewhere`);
    const headers = { origin: front.url };
    const denial = { method: "POST", headers, body: "choice=deny", redirect: "manual" } as const;
    expect([(await fetch(changed)).status, (await fetch(changed, denial)).status]).toEqual([400, 400]);

    for (const path of ["sign-in/social", "link-social", "sign-up/email", "oauth2/consent"]) {
      expect((await post(`${front.url}/auth/${path}`, { provider: "upstream" }, headers)).status).toBe(404);
    }
    expect(upstream.visits).toHaveLength(visits);
  });

  it("refuses a list of members that it can't use", () => {
    for (const members of ["ada@example.com", '{"acme":"ada@example.com"}', '{"acne":[]}']) {
      expect(() => settingsFrom({ SIGN_IN_MEMBERS: members }, front.url)).toThrow(
        "Cannot read SIGN_IN_MEMBERS",
      );
    }
  });

  it("keeps its keys and grants over a restart, and shares them with a second instance", async (test) => {
    const balancer = await startFront();
    test.after(balancer.close);
    const env = { PUBLIC_URL: balancer.url, SIGN_IN_DB: join(newFolder(), "sign-in.db") };
    async function startInstance() {
      const instance = await startServer("examples/sign-in/server.ts", env);
      test.after(instance.stop);
      return instance;
    }
    const first = await startInstance();
    const [, password] = await first.until("stdout", /only now: (\S+)/);
    const starting = startInstance();

    // The page comes from one instance, the code from the other, and the tokens from the first again.
    balancer.sendTo(first.url);
    const app = await begin({ origin: balancer.url });
    const second = await starting;
    expect(second.output.stdout).not.toContain("password");
    balancer.sendTo(second.url);
    await signInLocally(password);
    const code = await answer();
    balancer.sendTo(first.url);
    await app.finish(code);
    const { tokens } = app.kept;
    balancer.sendTo(second.url);
    expect(await app.call("notes_list")).toEqual({ notes: [] });

    await Promise.all([first.stop(), second.stop()]);
    balancer.sendTo((await startInstance()).url);
    expect(await app.call("notes_list")).toEqual({ notes: [] });
    expect(app.kept.tokens).toBe(tokens);
    app.loseAccessToken();
    expect(await app.call("notes_list")).toEqual({ notes: [] });
  });
});
