// The pages have no script. Every value from outside goes through `escape`.
import { SCOPES } from "./scopes.ts";

export interface Consent {
  clientName: string;
  clientId: string;
  scopes: string[];
  resources: string[];
  redirectUri: string;
  /** Who is signed in, if anyone is. */
  account?: string;
  /** False if that account is not a member of the tenant. */
  mayAllow: boolean;
  /** What went wrong, and what the person can do next. */
  problem?: string;
  /** The host name of the upstream provider, if there is one. */
  upstream?: string;
}

export function consentPage(consent: Consent): Response {
  const scopes = consent.scopes.map((scope) => `<dd>${escape(SCOPES[scope] ?? "")} (${escape(scope)})</dd>`);
  return page(
    200,
    `
    <h1>Allow <bdi>${escape(consent.clientName)}</bdi> to use your notes?</h1>
    <p>The app chose this name itself. Continue only if you started this sign-in, and you recognise the address below.</p>
    <dl>
      <dt>Access is sent to</dt><dd>${escape(new URL(consent.redirectUri).href)}</dd>
      <dt>The app's id</dt><dd>${escape(consent.clientId)}</dd>
      <dt>It asks to</dt>${scopes.join("")}
      <dt>At</dt>${consent.resources.map((resource) => `<dd>${escape(resource)}</dd>`).join("")}
    </dl>
    ${consent.problem ? `<p role="alert">${escape(consent.problem)}</p>` : ""}
    ${consent.account ? accountForms(consent) : signInForms(consent.upstream)}
    ${button("deny", "Deny")}`,
  );
}

export function signOutPage(account: string | undefined): Response {
  const note = "<p>Apps that you have allowed stay connected until you disconnect them in the app.</p>";
  if (!account) return page(200, `<h1>You are signed out</h1>${note}`);
  return page(
    200,
    `<h1>You are signed in as ${escape(account)}</h1>${note}${button("sign-out", "Sign out")}`,
  );
}

export function errorPage(status: number, message: string): Response {
  return page(status, `<h1>Cannot sign in</h1><p role="alert">${escape(message)}</p>`);
}

export function redirect(location: string, cookies: string[] = []): Response {
  const headers = new Headers({ location });
  for (const cookie of cookies) headers.append("set-cookie", cookie);
  return new Response(null, { status: 303, headers });
}

function accountForms({ account, mayAllow }: Consent): string {
  return (mayAllow ? button("allow", `Allow as ${account}`) : "") + button("switch", "Use another account");
}

function signInForms(upstream: string | undefined): string {
  return `
    ${upstream ? button("upstream", `Continue with ${upstream}`) : ""}
    <form method="post">
      <label>Email <input name="email" type="email" autocomplete="username" required></label>
      <label>Password <input name="password" type="password" autocomplete="current-password" required></label>
      <button name="choice" value="password">Continue with a password</button>
    </form>`;
}

function button(choice: string, label: string): string {
  return `<form method="post"><button name="choice" value="${choice}">${escape(label)}</button></form>`;
}

function page(status: number, content: string): Response {
  const html = `<!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width">
    <title>Sign in</title>
    <style>
      body { max-width: 32rem; margin: 3rem auto; padding: 0 1rem; font: 16px/1.5 system-ui; overflow-wrap: anywhere }
      h1 { font-size: 1.4rem }
      [role="alert"] { color: #b3261e }
      dt { font-weight: bold }
      form, label { display: grid; margin: 0.5rem 0 }
      input, button { padding: 0.5rem; font: inherit }
    </style>
    <main>${content}</main>`;
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin", // with no-referrer, the form's Origin would be null
    "cache-control": "no-store",
  };
  return new Response(html, { status, headers });
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
