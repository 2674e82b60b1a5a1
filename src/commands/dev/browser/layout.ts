// Lays out a lifecycle from left to right. States are in the even columns. A transition reserves space in
// every column that it crosses, and its label is in the first of them, so nothing is drawn over anything
// else.
import type { DrawnLifecycle, DrawnTransition } from "../wire.ts";

/** A box, by its centre. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A state, with the transitions that lead to no other state. Those are listed under it. */
export interface PlacedState {
  name: string;
  box: Box;
  stays: DrawnTransition[];
}

/** A transition from one state to another. */
export interface PlacedTransition {
  transition: DrawnTransition;
  from: string;
  to: string;
  label: Box;
  /** An SVG path, from `from` to `to`. */
  path: string;
}

/** A whole diagram. */
export interface Layout {
  states: PlacedState[];
  transitions: PlacedTransition[];
  width: number;
  height: number;
}

interface Place extends Box {
  /** The room that it needs under itself. */
  below: number;
  /** What leads to it from the column before. */
  before: Place[];
}

/** The height of a transition's label, with its margin. */
export const ROW = 28;
const [STATE_HEIGHT, GAP_X, GAP_Y, MARGIN, BACK_OFFSET] = [34, 28, 10, 8, 9];

/** Places the states and transitions. `widthOf` measures a state's box or a transition's label. */
export function layOut(
  { states, transitions }: DrawnLifecycle,
  widthOf: (what: string | DrawnTransition) => number,
): Layout {
  const edges = transitions.flatMap((transition) =>
    transition.from.flatMap((from) =>
      transition.to.filter((to) => to !== from).map((to) => ({ transition, from, to }))
    )
  );
  const ranks = rank(states, edges);
  const columns: Place[][] = [];
  function add(column: number, width: number, height: number, below = 0): Place {
    const place = { x: 0, y: 0, width, height, below, before: [] };
    (columns[column] ??= []).push(place);
    return place;
  }

  const placed = states.map((name) => {
    const stays = transitions.filter(({ from, to }) =>
      from.includes(name) && (!to.length || to.includes(name))
    );
    const width = Math.max(widthOf(name), ...stays.map(widthOf));
    return {
      name,
      stays,
      box: add(2 * ranks.get(name)!, width, STATE_HEIGHT, stays.length && stays.length * ROW + 4),
    };
  });
  const chains = edges.map(({ transition, from, to }) => {
    const isBack = ranks.get(from)! > ranks.get(to)!;
    const [left, right] = isBack ? [to, from] : [from, to];
    const [first, last] = [2 * ranks.get(left)! + 1, 2 * ranks.get(right)! - 1];
    const labelled = isBack ? last : first;
    const chain = [placed[states.indexOf(left)].box];
    for (let column = first; column <= last; column++) {
      chain.push(column === labelled ? add(column, widthOf(transition), ROW - 4) : add(column, 0, 4));
    }
    chain.push(placed[states.indexOf(right)].box);
    chain.slice(1).forEach((place, index) => place.before.push(chain[index]));
    return { transition, from, to, isBack, chain: isBack ? chain.reverse() : chain };
  });

  const size = position(columns);
  return {
    ...size,
    states: placed,
    transitions: chains.map(({ chain, isBack, ...edge }) => ({
      ...edge,
      label: chain[1],
      path: pathOf(chain, isBack),
    })),
  };
}

/** Ranks each state by its distance from the initial state, along the longest path that has no cycle. */
function rank(states: string[], edges: { from: string; to: string }[]): Map<string, number> {
  const [seen, order] = [new Set<string>(), [] as string[]];
  function visit(state: string): void {
    if (seen.has(state)) return;
    seen.add(state);
    for (const { from, to } of edges) if (from === state) visit(to);
    order.unshift(state);
  }
  states.forEach(visit);
  const ranks = new Map<string, number>();
  for (const state of order) {
    const earlier = edges.filter(({ from, to }) => to === state && ranks.has(from));
    ranks.set(state, Math.max(0, ...earlier.map(({ from }) => ranks.get(from)! + 1)));
  }
  return ranks;
}

/** Puts each place level with its highest predecessor, or as little below that as there is room for. */
function position(columns: Place[][]): { width: number; height: number } {
  const wanted = ({ before }: Place): number => before.length ? Math.min(...before.map(({ y }) => y)) : 0;
  let [left, height] = [MARGIN, 0];
  for (const column of columns) {
    const width = Math.max(...column.map((place) => place.width));
    let top = MARGIN;
    // A line that only passes goes under the states of its column, so the main path stays straight.
    for (const place of column.sort((a, b) => wanted(a) - wanted(b) || Number(!a.width) - Number(!b.width))) {
      Object.assign(place, { x: left + width / 2, y: Math.max(wanted(place), top + place.height / 2) });
      place.width ||= width;
      top = place.y + place.height / 2 + place.below + GAP_Y;
    }
    left += width + GAP_X;
    height = Math.max(height, top);
  }
  return { width: left - GAP_X + MARGIN, height };
}

/** A backward transition meets its states a little lower, so that it is not drawn over a forward one. */
function pathOf(chain: Box[], isBack: boolean): string {
  const sign = isBack ? -1 : 1;
  const yOf = (index: number): number =>
    chain[index].y + (isBack && index % (chain.length - 1) === 0 ? BACK_OFFSET : 0);
  return chain.slice(1).map((box, index) => {
    const [x1, y1] = [chain[index].x + sign * chain[index].width / 2, yOf(index)];
    const [x2, y2] = [box.x - sign * box.width / 2, yOf(index + 1)];
    const middle = (x1 + x2) / 2;
    return `${index ? "L" : "M"}${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${
      x2 - sign * 6
    } ${y2}L${x2} ${y2}`;
  }).join("");
}
