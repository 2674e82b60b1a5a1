// tests/slow/surfaces/docs-page.test.ts opens the page in Chromium.
import { createKit, initKit, type Kit } from "@afford/chat-kit";
import { createHttpFetchHandler, type HttpOptions } from "@afford/chat-kit/http";
import { z } from "zod";
import { describe, expect, it } from "#testing";

const { defineCapability } = initKit<null, string>();

function kitWith(
  name: string,
  more: { readOnly?: boolean; route?: { method: "GET" | "PUT"; path: string } },
) {
  const capability = defineCapability({
    name,
    title: name,
    view: z.int(),
    execute: () => ({ data: 1 }),
    ...more,
  });
  return createKit({ capabilities: [capability], ctx: null, principal: (auth) => auth?.token });
}

function serve(kit: Kit, options: HttpOptions) {
  const handler = createHttpFetchHandler(kit, { lint: false, ...options });
  return (path: string, init?: RequestInit) => handler(new Request(`http://localhost/api/kit${path}`, init));
}

const headers = { authorization: "Bearer ada" };

describe("the docs option", () => {
  it("serves anyone a page that tells nothing of the kit and can't be framed", async () => {
    const send = serve(kitWith("secret_plan", {}), { docs: true, name: "secret_name" });
    for (const path of ["/docs", "/docs/"]) {
      const page = await send(path);
      expect([page.status, page.headers.get("content-type")]).toEqual([200, "text/html; charset=utf-8"]);
      expect(page.headers.get("content-security-policy")).toMatch(
        /^default-src 'none';.*frame-ancestors 'none'/,
      );
      expect(page.headers.get("content-security-policy")).not.toContain("unsafe");
      expect(await page.text()).not.toContain("secret_");
    }
    const head = await send("/docs", { method: "HEAD" });
    expect([head.status, await head.text()]).toEqual([200, ""]);
    expect((await send("/openapi.json")).status).toBe(401);
  });

  it("is off by default", async () => {
    expect((await serve(kitWith("ping", {}), {})("/docs", { headers })).status).toBe(404);
  });

  it("throws at start-up where a capability answers GET /docs, and only when it is on", async () => {
    const route = { method: "GET", path: "/docs" } as const;
    for (const kit of [kitWith("docs", { readOnly: true }), kitWith("files", { readOnly: true, route })]) {
      expect(() => serve(kit, { docs: true })).toThrow(`"${kit.list()[0].name}" already uses GET /docs`);
      expect((await (await serve(kit, { docs: false })("/docs", { headers })).json()).data).toBe(1);
    }
  });

  it("throws at start-up where the option is misspelt", () => {
    expect(() => serve(kitWith("files", {}), { doc: true } as never)).toThrow("did you mean `docs`?");
  });

  it("leaves the path's other methods to the kit", async () => {
    const send = serve(kitWith("docs", { route: { method: "PUT", path: "/docs" } }), { docs: true });
    for (const method of ["POST", "PUT"]) {
      expect((await (await send("/docs", { method, headers })).json()).data).toBe(1);
    }
  });

  it("throws on a value that is no boolean", () => {
    expect(() => serve(kitWith("ping", {}), { docs: "false" as never })).toThrow(
      "docs must be true or false",
    );
  });
});
