// The lines are SVG. The states and labels are HTML on top of them, so that a transition is a real button.
import { type ComponentChildren, Fragment, h } from "preact";
import type { Envelope } from "../../../contract/wire.ts";
import type { DrawnLifecycle, DrawnTransition } from "../wire.ts";
import { chooseCapability } from "./commands.ts";
import { type Box, layOut, ROW } from "./layout.ts";
import { state } from "./state.ts";

type Mark = "allowed" | "blocked" | "idle";

const MARKS: Mark[] = ["idle", "blocked", "allowed"];

const ruler = document.createElement("canvas").getContext("2d")!;
ruler.font = "600 12px ui-monospace, monospace";

function textOf({ name, to, removes }: DrawnTransition): string {
  return removes ? `${name} ×` : to.length ? name : `${name} ↺`;
}

function widthOf(what: string | DrawnTransition): number {
  return Math.ceil(ruler.measureText(typeof what === "string" ? what : textOf(what)).width) + 30;
}

function styleOf({ x, y, width, height }: Box): string {
  return `left:${x - width / 2}px;top:${y - height / 2}px;width:${width}px;height:${height}px`;
}

/** Marks a transition from the record's own envelope. The page applies no rules itself. */
function markOf({ capability }: DrawnTransition, from: string, record: Envelope | undefined): Mark {
  if (!capability || record?.state !== from) return "idle";
  return record.allowed_next_actions.some((action) => action.capability === capability)
    ? "allowed"
    : "blocked";
}

interface TransitionProps {
  transition: DrawnTransition;
  from: string;
  to?: string;
  box: Box;
  record: Envelope | undefined;
}

function Transition(
  { transition, from, to, box, record }: TransitionProps,
): ComponentChildren {
  const mark = markOf(transition, from, record);
  const way = to
    ? `from ${from} to ${to}`
    : transition.removes
    ? `from ${from}, removes it`
    : `stays ${from}`;
  const note = !transition.capability ? ", run by the server" : mark === "idle" ? "" : `, ${mark}`;
  return (
    <button
      type="button"
      class={`transition ${mark}`}
      style={styleOf(box)}
      disabled={!transition.capability}
      aria-label={`${transition.name}, ${way}${note}`}
      onClick={() => chooseCapability(transition.capability!)}
    >
      {textOf(transition)}
    </button>
  );
}

function Arrowhead({ mark }: { mark: Mark }): ComponentChildren {
  return (
    <marker
      id={`arrow-${mark}`}
      class={mark}
      viewBox="0 0 8 8"
      refX={8}
      refY={4}
      orient="auto"
      markerUnits="userSpaceOnUse"
      markerWidth={8}
      markerHeight={8}
    >
      <path d="M0 0L8 4L0 8z" />
    </marker>
  );
}

/** A resource's lifecycle, with the open record's state and transitions marked. */
export function Lifecycle({ lifecycle }: { lifecycle: DrawnLifecycle }): ComponentChildren {
  const { resource } = lifecycle;
  const opened = state.record?.resource === resource ? state.record : undefined;
  const record = opened?.removed ? undefined : opened;
  const { states, transitions, width, height } = layOut(lifecycle, widthOf);
  const blocked = lifecycle.transitions.filter((transition) =>
    record && transition.from.includes(record.state) && markOf(transition, record.state, record) === "blocked"
  );

  return (
    <section class="panel" aria-label="Lifecycle">
      <header>
        <h2>
          Lifecycle of <code>{resource}</code>
        </h2>
        <p class="quiet" role="status">
          {opened
            ? (
              <>
                <code>{opened.id}</code> is <strong>{opened.removed ? "removed" : opened.state}</strong>
              </>
            )
            : "Open a record to see its state and transitions"}
        </p>
        <p class="legend" aria-hidden="true">
          {record && <span class="allowed">allowed</span>}
          {record && <span class="blocked">blocked</span>}
          {lifecycle.transitions.some(({ capability }) => !capability) && (
            <i>a transition in italics is run by the server</i>
          )}
        </p>
      </header>
      <div class="diagram" tabIndex={0} role="group" aria-label="States and transitions">
        <div style={`width:${width}px;height:${height}px`}>
          <svg width={width} height={height} aria-hidden="true">
            <defs>{MARKS.map((mark) => <Arrowhead mark={mark} />)}</defs>
            {MARKS.flatMap((mark) =>
              transitions.filter(({ transition, from }) => markOf(transition, from, record) === mark)
                .map(({ path }) => <path d={path} class={mark} marker-end={`url(#arrow-${mark})`} />)
            )}
          </svg>
          {states.map(({ name, box, stays }) => (
            <div key={name}>
              <span class="node" style={styleOf(box)} aria-current={record?.state === name}>{name}</span>
              {stays.map((transition, index) => (
                <Transition
                  transition={transition}
                  from={name}
                  record={record}
                  box={{ ...box, y: box.y + 7 + ROW * (index + 1), height: ROW - 4 }}
                />
              ))}
              {transitions.filter(({ from }) => from === name).map(({ label, ...transition }) => (
                <Transition {...transition} box={label} record={record} />
              ))}
            </div>
          ))}
        </div>
      </div>
      {blocked.length > 0 && (
        <ul class="reasons" aria-label="Blocked transitions">
          {blocked.map(({ name, capability }) => (
            <li>
              <code>{name}</code> {record!.blocked?.find((one) => one.capability === capability)?.reason ??
                "This caller may not run it. The kit gives no reason."}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
