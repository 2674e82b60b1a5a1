import { type ComponentChildren, Fragment, h } from "preact";
import { connectLines } from "../connect-lines.ts";
import type { Overview } from "../wire.ts";
import { sizeOf } from "./size.ts";
import { state } from "./state.ts";

/** What concerns the kit as a whole: lint, the size of its tools, and how to add it to a client. */
export function Checks({ overview: { findings } }: { overview: Overview }): ComponentChildren {
  return (
    <div class="checks">
      <section class="panel" aria-label="Lint">
        <header>
          <h2>Lint</h2>
          <span class={`badge ${findings.length ? "waiting" : "good"}`}>
            {`${findings.length || "No"} ${findings.length === 1 ? "finding" : "findings"}`}
          </span>
        </header>
        {findings.length
          ? (
            <ul class="findings">
              {findings.map(({ rule, subject, message }) => (
                <li>
                  <code>{subject}</code>: {message} <small>{rule}</small>
                </li>
              ))}
            </ul>
          )
          : <p class="part quiet">Lint found no problems.</p>}
      </section>
      <section class="panel" aria-label="Tool list">
        <header>
          <h2>Tool list</h2>
        </header>
        <ToolSizes />
      </section>
      <section class="panel connect" aria-label="Connect">
        <header>
          <h2>Add it to a chat app or an agent</h2>
          <small>A client that sends no token acts as the chosen caller.</small>
        </header>
        <dl class="part">
          {connectLines(location.origin).map(([client, line]) => (
            <>
              <dt>{client}</dt>
              <dd>
                <code>{line}</code>
              </dd>
            </>
          ))}
        </dl>
      </section>
    </div>
  );
}

function ToolSizes(): ComponentChildren {
  if (!state.toolList) return undefined;
  const { tools, refusal } = state.toolList;
  if (refusal) return <p class="part quiet">This caller gets no tools. {refusal}</p>;
  const forModel = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return (
    <dl class="part">
      <dt>For this caller</dt>
      <dd>{`${tools.length} ${tools.length === 1 ? "tool" : "tools"}`}</dd>
      <dt>Names, descriptions and inputs</dt>
      <dd>{sizeOf(JSON.stringify(forModel))}</dd>
      <dt>All of tools/list</dt>
      <dd>{sizeOf(JSON.stringify({ tools }))}</dd>
    </dl>
  );
}
