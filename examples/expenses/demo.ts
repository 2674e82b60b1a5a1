// A scripted MCP client walks one expense to paid, and prints what a model would see.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Envelope, ErrorBody } from "@afford/chat-kit";
import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { createExpensesKit, SERVER } from "./kit.ts";

type Result = Partial<Envelope & ErrorBody>;
type Call = (tool: string, args: Record<string, unknown>) => Promise<Result>;

const handler = createMcpFetchHandler(createExpensesKit(), SERVER);

const questions: string[] = [];
let personAgrees = false;

async function signIn(user: string): Promise<Call> {
  const client = new Client({ name: "demo", version: "1.0.0" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params.message);
    return { action: "accept", content: { confirm: personAgrees } };
  });
  await client.connect(
    new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), {
      requestInit: { headers: { authorization: `Bearer ${user}` } },
      fetch: (url, init) => handler(new Request(url, init)),
    }),
  );
  return async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent as Result;
}

const users = { engineer: await signIn("engineer"), manager: await signIn("manager") };

async function step(user: keyof typeof users, tool: string, args: Record<string, unknown>): Promise<Result> {
  const result = await users[user](tool, args);
  const { error, id, state } = result;
  const next = (error ?? result).allowed_next_actions?.map((action) => action.capability).join(", ");
  console.log(`${user} calls ${tool} ${JSON.stringify(args)}`);
  console.log(error ? `  ✗ ${error.code}: ${error.message}` : `  ✓ ${id} is ${state}`);
  console.log(`    may call next: ${next || "nothing"}\n`);
  return result;
}

const { id } = await step("engineer", "expense_create", { title: "Taxi", cents: 1250, category: "travel" });
await step("engineer", "expense_submit", { id });
await step("engineer", "expense_approve", { id });
await step("manager", "expense_pay", { id });
await step("manager", "expense_approve", { id, note: "Fine" });
await step("manager", "expense_pay", { id });

console.log(`The person had said no to "${questions[0]}"`);
console.log("They now say yes to each question, and a confused chat app sends expense_pay 50 times at once");
personAgrees = true;
const results = await Promise.all(Array.from({ length: 50 }, () => users.manager("expense_pay", { id })));
const paid = results.filter(({ state }) => state === "paid");
const refused = results.filter(({ error }) => error?.code === "ILLEGAL_TRANSITION");
console.log(`  ✓ ${paid.length} paid ${id}`);
console.log(`  ✗ ${refused.length} got ILLEGAL_TRANSITION: ${refused[0].error!.message}`);
