import { Buffer } from "node:buffer";
import { describe, expect, it } from "#testing";
import type { Progress } from "@afford/chat-kit";
import { createExpensesKit } from "../../examples/expenses/kit.ts";

async function exported(token: string, titles: string[] = []) {
  const kit = createExpensesKit();
  for (const title of titles) {
    await kit.call("expense_create", { title, cents: 5, category: "meal" }, { token });
  }
  const heard: Progress[] = [];
  const { attachments } = await kit.call("expense_export", {}, { token }, {
    onProgress: (one) => heard.push(one),
  });
  return { heard, file: attachments![0], csv: Buffer.from(attachments![0].base64, "base64").toString() };
}

describe("the example's CSV export", () => {
  it("has every page, and reports each", async () => {
    const { heard, file, csv } = await exported("manager");
    expect(file).toMatchObject({ name: "expenses.csv", mime_type: "text/csv" });
    expect(
      csv.startsWith('\ufeff"id","state","owner","title","cents","date","category","note"\r\n"e7","draft"'),
    ).toBe(true);
    expect(csv.match(/^"e\d"/gm)).toHaveLength(7);
    expect(heard.map(({ progress }) => progress)).toEqual([5, 7]);
  });

  it("has only what the caller may see", async () => {
    expect((await exported("designer")).csv.match(/^"e\d"/gm)).toEqual(['"e5"', '"e1"']);
  });

  it("keeps each cell as text in a spreadsheet", async () => {
    const formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1", "＝1"];
    const { csv } = await exported("designer", [...formulas, 'a","=1\n2', "a=b"]);
    for (const formula of formulas) expect(csv).toContain(`,"'${formula}",5,`);
    expect(csv).toContain(',"a"",""=1\n2",5,');
    expect(csv).toContain(',"a=b",5,');
  });

  it("has the date, the category and the note, which stays text too", async () => {
    const kit = createExpensesKit();
    const { data } = await kit.call("expense_approve", { id: "e5", note: "=1+1" }, { token: "manager" });
    const { attachments } = await kit.call("expense_export", {}, { token: "designer" });
    const [, noted, plain] = Buffer.from(attachments![0].base64, "base64").toString().split("\r\n");
    const date = data.created_at.slice(0, 10);
    expect(noted).toBe(`"e5","approved","designer","Train to the workshop",8650,"${date}","travel","'=1+1"`);
    expect(plain).toMatch(/,"equipment",""$/);
  });
});
