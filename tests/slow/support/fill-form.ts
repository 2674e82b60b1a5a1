// Fills in a form of the default card. It knows each kind of control, and no field by its name.
import { Buffer } from "node:buffer";
import type { Locator } from "playwright-core";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const FILES = [
  { name: "sample.png", mimeType: "image/png", buffer: Buffer.from(PNG, "base64") },
  { name: "sample.pdf", mimeType: "application/pdf", buffer: Buffer.from("%PDF-1.4\n%%EOF\n") },
  { name: "sample.txt", mimeType: "text/plain", buffer: Buffer.from("Sample") },
];

const TEXTS = {
  date: "2027-03-04",
  "datetime-local": "2027-03-04T09:30",
  time: "09:30",
  number: "1",
  email: "sample@example.com",
  url: "https://example.com/sample",
  json: "{}",
  text: "Sample",
};

/** Gives every control a value, and every list a row. Throws at a kind of control that it does not know. */
export async function fillForm(form: Locator, settled: () => Promise<unknown>): Promise<void> {
  for (const add of await form.locator("fieldset:not(:has(> .row-of-list)) > [id$=-add]").elementHandles()) {
    await add.click();
  }
  // A choice may add controls, so they are counted again each time. A picker's search box is no field.
  const controls = form.locator("input:not([type=search]), select, textarea");
  for (let index = 0; index < await controls.count(); index++) {
    await fill(controls.nth(index));
    await settled();
  }
}

async function fill(control: Locator): Promise<unknown> {
  const { kind, accept, hint } = await control.evaluate((element: HTMLInputElement) => ({
    kind: element.closest(".input.number, .input.money")
      ? "number"
      : element.closest(".input.json")
      ? "json"
      : element.inputMode || element.type.replace("textarea", "text"),
    accept: element.accept,
    hint: document.getElementById(`${element.id}-hint`)?.textContent ?? "",
  }));
  if (kind === "checkbox") return control.check();
  if (kind === "select-one") {
    // A picker's options come after a read.
    const option = control.locator("option:not([value='']):not(:empty)").first();
    return control.selectOption((await option.elementHandle())!);
  }
  if (kind === "file") {
    const types = accept.split(",").map((type) => type.trim().replace("*", ""));
    const file = FILES.find(({ name, mimeType }) =>
      types.some((type) => mimeType.startsWith(type) || name.endsWith(type))
    );
    if (!file) throw new Error(`Cannot fill in a file input: there is no sample for "${accept}"`);
    await control.setInputFiles(file);
    return control.locator("..").getByText(file.name).waitFor();
  }
  if (!(kind in TEXTS)) {
    throw new Error(`Cannot fill in a control: there is no sample for the kind "${kind}"`);
  }
  // Text with a pattern has an example in its hint, which is all that a person has to go by too.
  const example = kind === "text" ? /such as (\S*\w)/.exec(hint)?.[1] : undefined;
  return control.fill(example ?? TEXTS[kind]);
}
