import { type ComponentChildren, Fragment, h } from "preact";
import type { CapabilityInfo } from "../../../contract/kit.ts";
import type { Overview } from "../wire.ts";
import { form } from "./arguments.ts";
import { CallForm } from "./call-form.tsx";
import { CallList } from "./call-list.tsx";
import { CallResult } from "./call-result.tsx";
import { Checks } from "./checks.tsx";
import { chooseCaller, chooseCapability } from "./commands.ts";
import { Lifecycle } from "./lifecycle.tsx";
import { state } from "./state.ts";

/** The whole workbench. */
export function Page(): ComponentChildren {
  const { loaded, isConnected } = state;
  const { module, overview, loadError } = loaded ?? {};
  const [tone, status] = !isConnected
    ? ["waiting live", loaded ? "Reconnecting" : "Loading"]
    : overview
    ? ["good", overview.runsWorker ? "Running, with its worker" : "Running"]
    : ["bad", "Not loaded"];
  return (
    <>
      <header class="top">
        <h1>
          chat-kit <span class="quiet">workbench</span>
        </h1>
        <code class="quiet">{module}</code>
        <span id="status" role="status" class={`badge ${tone}`}>{status}</span>
        {overview && <CallerChooser callers={overview.callers} />}
      </header>
      {loadError !== undefined && (
        <div class="panel load-error hidden-error" role="alert">
          <header>
            <h2>
              Cannot load <code>{module}</code>
            </h2>
            <small>
              The module reloads when you save. After you add a missing file, save the file that imports it.
            </small>
          </header>
          <pre tabIndex={0} role="group" aria-label="Load error">{loadError}</pre>
        </div>
      )}
      {overview && <Bench overview={overview} />}
    </>
  );
}

function Bench({ overview }: { overview: Overview }): ComponentChildren {
  const lifecycle = overview.lifecycles.find(({ resource }) => resource === form?.info.resource);
  return (
    <div class="bench">
      <Capabilities capabilities={overview.capabilities} />
      <div class="work">
        <div class="lifecycle">{lifecycle && <Lifecycle lifecycle={lifecycle} />}</div>
        <div class="column">
          {form && <CallForm form={form} />}
          <CallList />
        </div>
        <div class="column">
          <CallResult entry={state.selected} />
        </div>
        <Checks overview={overview} />
      </div>
    </div>
  );
}

function CallerChooser({ callers }: { callers: string[] }): ComponentChildren {
  const { label, token = "" } = state.caller ?? {};
  return (
    <div class="caller">
      {callers.length > 0 && (
        <div class="input">
          <label for="caller">Caller</label>
          <select
            id="caller"
            onChange={(event) => chooseCaller({ label: callers[event.currentTarget.selectedIndex] })}
          >
            {callers.map((one) => <option key={one} selected={one === label}>{one}</option>)}
            <option selected={label === undefined}>Someone else…</option>
          </select>
        </div>
      )}
      {label === undefined && (
        <div class="input">
          <label for="token">Token</label>
          <input
            id="token"
            type="text"
            autocomplete="off"
            spellcheck={false}
            placeholder="Leave empty for no token"
            value={token}
            onInput={(event) => void (state.caller = { token: event.currentTarget.value })}
            onChange={(event) => chooseCaller({ token: event.currentTarget.value.trim() })}
          />
        </div>
      )}
    </div>
  );
}

/** Every capability, by resource. One that is hidden from the caller can still be tried. */
function Capabilities({ capabilities }: { capabilities: CapabilityInfo[] }): ComponentChildren {
  const groups = Map.groupBy(capabilities, ({ kind, resource }) => kind === "stateless" ? "" : resource);
  const { toolList } = state;
  const isHidden = (name: string): boolean =>
    !!toolList && !toolList.refusal && !toolList.tools.some((tool) => tool.name === name);
  return (
    <nav aria-label="Capabilities">
      {[...groups].map(([resource, members]) => (
        <div key={resource}>
          <h2>{resource || "Stateless"}</h2>
          <ul>
            {members.map(({ name, read_only }) => (
              <li key={name}>
                <button
                  type="button"
                  aria-label={name}
                  aria-description={isHidden(name) ? "hidden from this caller" : read_only ? "read" : "write"}
                  aria-current={name === state.capability}
                  data-note={isHidden(name) ? "hidden" : read_only ? "read" : undefined}
                  onClick={() => chooseCapability(name)}
                >
                  {name}
                </button>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </nav>
  );
}
