import { createKit, defineResource, helpOf, lintKit, renderHelp, toMermaid } from "@afford/chat-kit";
import { z } from "zod";
import { describe, expect, it } from "#testing";

/** A ticket whose first refund fails after the bank has heard of it. */
function tickets(comment: object = {}, fields: object = {}) {
  const row = { state: "resolved", view: {}, version: 1 };
  const keys: string[] = [];
  const errors: string[] = [];
  const save = (state: string) => ({ ...Object.assign(row, { state, version: row.version + 1 }) });
  const ticket = defineResource({
    name: "ticket",
    states: ["resolved", "refunded"],
    view: z.object({}),
    load: () => ({ ...row }),
    transitions: {
      comment: {
        from: ["resolved", "refunded"],
        title: "Comment",
        execute: (_, { current }) => save(current.state),
        ...comment,
      },
      refund: {
        from: "resolved",
        to: "refunded",
        title: "Refund",
        execute(_, { effectKey }) {
          if (keys.push(effectKey) === 1) throw new Error("The bank's reply was lost");
          return save("refunded");
        },
      },
    },
    ...fields,
  });
  const onError = ({ message }) => errors.push(message);
  const kit = createKit({ resources: [ticket], ctx: {}, principal: () => "me", onError });
  const call = (name: string, args = {}) => kit.call(`ticket_${name}`, { id: "t", ...args }).catch((e) => e);
  return { ticket, kit, call, save, keys, errors };
}

describe("a transition with no `to`", () => {
  it("keeps the record's state, and leaves a refund as one that happens once", async () => {
    const { call, keys } = tickets();
    expect((await call("refund")).code).toBe("INTERNAL");
    expect(await call("comment")).toMatchObject({ state: "resolved", version: 2 });
    expect((await call("refund")).state).toBe("refunded");
    expect(keys).toEqual([keys[0], keys[0]]);
    expect(await call("comment")).toMatchObject({ state: "refunded", version: 4 });
    expect((await call("comment", { if_version: 3 })).kind).toBe("stale_version");
  });

  it("has a new effectKey each time, and tells the policy the state that it keeps", async () => {
    const [keys, ends] = [new Set(), new Set()];
    const { call, save } = tickets(
      { execute: (_, { effectKey, current }) => (keys.add(effectKey), save(current.state)) },
      { policy: ({ name, to }) => (name === "comment" && ends.add(to), true) },
    );
    await call("comment");
    await call("comment");
    expect([keys.size, ...ends]).toEqual([2, "resolved"]);
  });

  it("may not return another state", async () => {
    const { call, save, errors } = tickets({ execute: () => save("refunded") });
    expect(await call("comment")).toMatchObject({ code: "INTERNAL", details: { outcome: "applied" } });
    expect(errors).toEqual(['The result\'s state "refunded" is not one of resolved']);
  });

  it("is no move in the lifecycle, the diagram or the help", () => {
    const { ticket, kit } = tickets();
    expect(ticket.lifecycle.isTerminal("refunded")).toBe(true);
    expect(toMermaid(ticket)).not.toContain("comment");
    expect(renderHelp(helpOf(kit))).toContain("Runs from `resolved`, `refunded`, and keeps that state.");
  });

  it("is what lint suggests for one whose `to` repeats its `from`", () => {
    const crossed = ({ kit }) => lintKit(kit).filter(({ rule }) => rule === "crossed-states");
    expect(crossed(tickets({ to: ["refunded", "resolved"] }))).toMatchObject([{ subject: "ticket_comment" }]);
    expect(crossed(tickets())).toEqual([]);
  });
});
