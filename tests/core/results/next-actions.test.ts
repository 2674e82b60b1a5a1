import { describe, expect, it } from "#testing";
import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";
import { names } from "../../fixtures/invoices.ts";
import { refusal } from "../../support/promises.ts";
import { type Random, seeded } from "../../support/random.ts";

/** A record with random moves, each behind a random `when`, policy, scope and visibility. */
function randomKit(random: Random) {
  const states = random.times(2 + random.int(4), (index) => `s${index}`);
  const some = () => [...new Set(random.times(1 + random.int(3), () => random.pick(states)))];
  const record = { state: states[0], view: { n: 0 }, version: 0, executed: 0 };
  const moves = random.times(2 + random.int(7), (index) => ({
    name: `m${index}`,
    from: some(),
    to: some(),
    modulus: 2 + random.int(4),
    barred: random.pick(["a", "b", "", ""]),
    hidden: random.pick(["a", "b", "", "", ""]),
    scopes: random.chance(0.2) ? ["a"] : undefined,
  }));
  const moveNamed = (name: string) => moves.find((move) => name.endsWith(move.name));
  const thing = defineResource<unknown, string, { n: number }, string>({
    name: "thing",
    states,
    view: z.object({ n: z.number() }),
    load: () => ({ ...record }),
    policy: ({ name }, _, user) => moveNamed(name)!.barred !== user,
    transitions: Object.fromEntries(moves.map(({ name, from, to, modulus, scopes }) => [name, {
      title: name,
      from,
      to,
      scopes,
      when: ({ view }) => view.n % modulus !== 1,
      execute: () =>
        Object.assign(record, {
          state: random.pick(to),
          view: { n: random.int(100) },
          version: record.version + 1,
          executed: record.executed + 1,
        }),
    }])),
  });
  const kit = createKit({
    resources: [thing],
    ctx: {},
    principal: (auth) => auth?.token,
    visible: ({ name }, user) => moveNamed(name)?.hidden !== user,
  });
  return { kit, record, all: moves.map(({ name }) => `thing_${name}`) };
}

describe("next actions, over random lifecycles", () => {
  it("are all accepted, and every other transition is refused before execute", async () => {
    const tried = { accepted: 0, refused: 0 };
    for (let seed = 0; seed < 60; seed++) {
      const random = seeded(seed);
      const { kit, record, all } = randomKit(random);
      for (let step = 0; step < 6; step++) {
        const token = random.pick(["a", "b"]);
        const auth = { token, scopes: [token] };
        const before = { ...record };
        const offered = await kit.call("thing_get", { id: "t" }, auth);

        for (const name of all.filter((name) => !names(offered)!.includes(name))) {
          const { code } = await refusal(kit.call(name, { id: "t" }, auth));
          expect(["ILLEGAL_TRANSITION", "FORBIDDEN"]).toContain(code);
          tried.refused++;
        }
        expect({ seed, ...record }).toEqual({ seed, ...before });

        for (const { capability, args } of offered.allowed_next_actions) {
          Object.assign(record, before);
          const moved = await kit.call(capability, args, auth);
          expect(record.executed).toBe(before.executed + 1);
          expect(moved.allowed_next_actions).toEqual(
            (await kit.call("thing_get", { id: "t" }, auth)).allowed_next_actions,
          );
          tried.accepted++;
        }
      }
    }
    expect(Math.min(tried.accepted, tried.refused)).toBeGreaterThan(200);
  });
});
