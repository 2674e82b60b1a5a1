import { seeded } from "../support/random.ts";
import { NASTY } from "./shop.ts";

// deno-fmt-ignore
const TEXTS = [
  "", " ", "plain", "a b", "it's", '"', "$(echo x)", "`echo x`", "$HOME", "a;b|c&d", "*", "~", "!!", "#", "\\", "{a,b}",
  "-x", "--json", "--", "a\nb", "1", "null", "[1]", "é😀", NASTY,
];

/** Arguments for the shop's `echo` that are hard to spell in a shell. The same seed gives the same ones. */
export function awkwardArguments(seed: number) {
  const { chance, int, pick, times } = seeded(seed);
  const text = () => times(1 + int(2), () => pick(TEXTS)).join("");
  const fields = {
    text: text(),
    output: text(),
    "größe <cm>": text(),
    ratio: pick([-1.5, 0, 1e-7, 1e21, null]),
    urgent: chance(0.5),
    cache: chance(0.5),
    no_cache: chance(0.5),
    tags: times(int(3), text),
    payee: { name: text() },
    either: pick([1, "1"]),
    anything: pick([1, "1", true, null, [], { a: text() }]),
  };
  return { count: int(9) - 4, ...Object.fromEntries(Object.entries(fields).filter(() => chance(0.6))) };
}
