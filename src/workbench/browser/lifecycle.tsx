// The lines are SVG. The states and moves are HTML on top of them, so that a move is a real button.
// @ts-types="../../card/browser/superfine.d.ts"
import { h as svg } from "superfine";
import { type Content, Fragment, h } from "../../card/browser/dom.ts";
import type { Envelope } from "../../core/contract/wire.ts";
import type { DrawnLifecycle, DrawnMove } from "../wire.ts";
import { chooseCapability } from "./commands.ts";
import { type Box, layOut, ROW } from "./layout.ts";
import { state } from "./state.ts";

type Mark = "allowed" | "blocked" | "idle";

const MARKS: Mark[] = ["idle", "blocked", "allowed"];

const ruler = document.createElement("canvas").getContext("2d")!;
ruler.font = "600 12px ui-monospace, monospace";

function textOf({ name, to, removes }: DrawnMove): string {
  return removes ? `${name} ×` : to.length ? name : `${name} ↺`;
}

function widthOf(what: string | DrawnMove): number {
  return Math.ceil(ruler.measureText(typeof what === "string" ? what : textOf(what)).width) + 30;
}

function styleOf({ x, y, width, height }: Box): string {
  return `left:${x - width / 2}px;top:${y - height / 2}px;width:${width}px;height:${height}px`;
}

/** What the record's own envelope says of a move. The page judges nothing itself. */
function markOf({ capability }: DrawnMove, from: string, record: Envelope | undefined): Mark {
  if (!capability || record?.state !== from) return "idle";
  return record.allowed_next_actions.some((action) => action.capability === capability)
    ? "allowed"
    : "blocked";
}

/** A resource's lifecycle, with the open record's state and moves marked. */
export function Lifecycle({ lifecycle }: { lifecycle: DrawnLifecycle }): Content {
  const { resource } = lifecycle;
  const opened = state.record?.resource === resource ? state.record : undefined;
  const record = opened?.removed ? undefined : opened;
  const { states, moves, width, height } = layOut(lifecycle, widthOf);
  const blocked = lifecycle.moves.filter((move) =>
    record && move.from.includes(record.state) && markOf(move, record.state, record) === "blocked"
  );

  function Move({ move, from, to, box }: { move: DrawnMove; from: string; to?: string; box: Box }): Content {
    const mark = markOf(move, from, record);
    const way = to ? `from ${from} to ${to}` : move.removes ? `from ${from}, removes it` : `stays ${from}`;
    const note = !move.capability ? ", made by the server" : mark === "idle" ? "" : `, ${mark}`;
    return (
      <button
        type="button"
        class={`move ${mark}`}
        style={styleOf(box)}
        disabled={!move.capability}
        aria-label={`${move.name}, ${way}${note}`}
        onclick={() => chooseCapability(move.capability!)}
      >
        {textOf(move)}
      </button>
    );
  }

  const arrows = MARKS.map((mark) =>
    svg("marker", {
      id: `arrow-${mark}`,
      class: mark,
      viewBox: "0 0 8 8",
      refX: 8,
      refY: 4,
      orient: "auto",
      markerUnits: "userSpaceOnUse",
      markerWidth: 8,
      markerHeight: 8,
    }, [
      svg("path", { d: "M0 0L8 4L0 8z" }, []),
    ])
  );
  const lines = MARKS.flatMap((mark) =>
    moves.filter(({ move, from }) => markOf(move, from, record) === mark)
      .map(({ path }) => svg("path", { d: path, class: mark, "marker-end": `url(#arrow-${mark})` }, []))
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
            : "Open a record to see its state and moves"}
        </p>
        <p class="legend" aria-hidden="true">
          {record && <span class="allowed">allowed</span>}
          {record && <span class="blocked">blocked</span>}
          {lifecycle.moves.some(({ capability }) => !capability) && <i>made by the server</i>}
        </p>
      </header>
      <div class="diagram" tabIndex={0} role="group" aria-label="States and moves">
        <div style={`width:${width}px;height:${height}px`}>
          {svg("svg", { width, height, "aria-hidden": "true" }, [
            svg("defs", {}, arrows),
            svg("g", {}, lines),
          ])}
          {states.map(({ name, box, stays }) => (
            <div key={name}>
              <span class="node" style={styleOf(box)} aria-current={record?.state === name}>{name}</span>
              {stays.map((move, index) => (
                <Move
                  move={move}
                  from={name}
                  box={{ ...box, y: box.y + 7 + ROW * (index + 1), height: ROW - 4 }}
                />
              ))}
              {moves.filter(({ from }) => from === name).map(({ label, ...move }) => (
                <Move {...move} box={label} />
              ))}
            </div>
          ))}
        </div>
      </div>
      {blocked.length > 0 && (
        <ul class="reasons" aria-label="Blocked moves">
          {blocked.map(({ name, capability }) => (
            <li>
              <code>{name}</code> {record!.blocked?.find((one) => one.capability === capability)?.reason ??
                "It is not offered to this caller, and no reason is given"}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
