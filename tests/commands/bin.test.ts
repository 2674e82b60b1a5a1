import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { start } from "../support/processes.ts";
import { serve, serveKit } from "../support/servers.ts";
import { pressCtrlC } from "../support/cli-session.ts";
import { CONTROL, createShop, NASTY } from "../fixtures/shop.ts";

const chatKit = (args: string[], token = "admin") =>
  start("src/commands/bin.ts", { args, env: { CHAT_KIT_TOKEN: token } });

async function run(args: string[], token?: string) {
  const child = chatKit(args, token);
  return { code: await child.exited, ...child.output };
}

/** Answers every GET with the first value, and every POST with the second. */
function serveJson(manifest: unknown, answer?: unknown) {
  return serve(({ method }, response) => response.end(JSON.stringify(method === "GET" ? manifest : answer)));
}

describe("the chat-kit program", () => {
  let shop: Awaited<ReturnType<typeof serveKit>>;
  beforeAll(async () => void (shop = await serveKit(createShop())));
  afterAll(() => shop.close());

  it("calls a kit from its manifest, and prints commands that begin with its address", async () => {
    const [paid, open] = await Promise.all([
      run([shop.api, "order", "pay", "o1", "--yes", "--json"]),
      run([shop.api, "order", "get", "o2"]),
    ]);
    expect([paid.code, JSON.parse(paid.stdout).state, paid.stderr]).toEqual([0, "paid", ""]);
    expect(open.stdout).toContain(`\n  chat-kit ${shop.api} order pay o2 --if-version 1\n`);
  });

  it("is the caller in CHAT_KIT_TOKEN, and names that variable when it is missing", async () => {
    const [clerk, nobody] = await Promise.all([
      run([shop.api, "--help"], "clerk"),
      run([shop.api, "echo"], ""),
    ]);
    expect([/echo/.test(clerk.stdout), /purge/.test(clerk.stdout)]).toEqual([true, false]);
    expect(nobody.code).toBe(1);
    expect(nobody.stderr).toMatch(/^UNAUTHENTICATED: .*CHAT_KIT_TOKEN.*\n$/);
  });

  it("shows progress, and after Ctrl-C says that the write may have been made", async () => {
    const child = chatKit([shop.api, "job", "run", "--then", "finish"]);
    await child.until("stderr", /Waiting/);
    pressCtrlC(child);
    expect(await child.exited).toBe(130);
    expect(child.output.stderr).toContain("may have been made");
  });

  it("a server that is down, or is no kit, is one clear line", async () => {
    const [other, down] = [await serveJson("<html>"), await serveJson(null)];
    await down.close();
    const [unreachable, foreign] = await Promise.all([run([down.url, "echo"]), run([other.url, "echo"])])
      .finally(other.close);
    expect([unreachable.code, foreign.code, unreachable.stdout]).toEqual([1, 1, ""]);
    expect(unreachable.stderr).toMatch(
      new RegExp(`^Cannot reach ${down.url}/: .*(refused|connect).*\n$`, "i"),
    );
    expect(foreign.stderr).toMatch(/^No kit answers at [^<\n]*\n$/);
  });

  it("with no address it prints its usage, and it never repeats a password", async () => {
    const [bare, secret] = await Promise.all([run([]), run([shop.api.replace("//", "//user:hunter2@")])]);
    expect([bare.code, secret.code]).toEqual([2, 2]);
    expect(bare.stderr).toMatch(/^Usage: chat-kit <baseUrl>/);
    expect(secret.stderr).toMatch(/^error: the first argument must be an http/);
    expect(secret.stderr).not.toContain("hunter2");
  });

  it("nothing in another server's manifest or answer can drive the terminal or the shell", async () => {
    const field = { type: "string", description: NASTY, enum: [NASTY], default: NASTY, format: NASTY };
    const about = { title: NASTY, description: NASTY, output_schema: {}, examples: [{ [NASTY]: NASTY }] };
    const input_schema = { properties: { [NASTY]: field, "$(x)": field, "": field }, required: ["$(x)"] };
    const capabilities = [
      { ...about, name: "run", resource: "run", input_schema },
      { ...about, name: `$(x) ${NASTY}`, resource: "run", input_schema },
    ];
    const allowed_next_actions = [{ capability: capabilities[1].name, title: NASTY, args: {} }];
    const envelope = {
      resource: NASTY,
      id: NASTY,
      state: NASTY,
      version: NASTY,
      entitlement: NASTY,
      allowed_next_actions,
    };
    const { url, close } = await serveJson({ version: 1, capabilities }, envelope);
    const runs = await Promise.all(
      [["--help"], ["run", "--help"], ["run"]].map((argv) => run([url, ...argv])),
    ).finally(close);
    for (const { code, stdout, stderr } of runs) {
      expect([code, stderr, stdout.includes("$(")]).toEqual([0, "", false]);
      expect(stdout).toContain("\\u001b");
      expect(stdout).not.toMatch(CONTROL);
    }
  });
});
