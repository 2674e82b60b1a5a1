import { describe, expect, it } from "#testing";
import { cardPage, defaultCard } from "@afford/chat-kit/card";

describe("the default card's HTML", () => {
  it("is at most 120 KB, in a chat and as a page", () => {
    const bytes = (html: string) => new TextEncoder().encode(html).length;
    expect(bytes(defaultCard().html)).toBeLessThanOrEqual(120_000);
    expect(bytes(cardPage({ baseUrl: "/api/kit" }))).toBeLessThanOrEqual(120_000);
  });

  it("keeps the author's messages as text, and gets a new URI with them", () => {
    const { html, uri } = defaultCard({ messages: { de: { cancel: '"><script>alert(1)' } } });
    expect(html).not.toContain("<script>alert");
    expect(uri).not.toBe(defaultCard().uri);
  });

  it("refuses messages that it could never show, and names the mistake", () => {
    const mistakes = [
      [{ cancel: "Abbrechen" }, '"cancel" must be a locale'],
      [{ de: { cancle: "Abbrechen" } }, '"cancle" is not one of'],
      [{ de: { selectedCount: "{anzahl} gewählt" } }, "de.selectedCount has {anzahl}"],
      [{ de: { cancel: 1 } }, "de.cancel must be a string"],
    ];
    for (const [messages, text] of mistakes) {
      expect(() => defaultCard({ messages })).toThrow(text);
      expect(() => cardPage({ baseUrl: "/api/kit", messages })).toThrow(text);
    }
  });
});
