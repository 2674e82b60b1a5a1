import { type ComponentChildren, h } from "preact";
import { fieldsOf } from "../../../base/objects.ts";
import { card } from "../../../ui/card/browser/context.ts";
import { type Entry, RACE_SIZE } from "../wire.ts";
import { originOf, Outcome } from "./call-list.tsx";
import { sizeOf } from "./size.ts";
import { type ShownEntry, state } from "./state.ts";
import { Toggle } from "./toggle.tsx";

/** One call, as the person, the model and the author each see it. */
export function CallResult({ entry }: { entry: ShownEntry | undefined }): ComponentChildren {
  if (!entry) {
    return (
      <section class="panel result" aria-label="Result">
        <p class="placeholder">Make a call to see its card, the model's text and the envelope.</p>
      </section>
    );
  }
  const { result, race, errors, told, args } = entry;
  const text = result?.content.map(textOf).join("\n") ?? "";
  const envelope = JSON.stringify(result?.structuredContent) ?? "";
  return (
    <section key={entry.id} class="panel result" aria-label="Result">
      <header>
        <h2>
          <code>{entry.capability || "Outside any call"}</code>
        </h2>
        <div role="status">
          <Outcome entry={entry} />
        </div>
        <small>{originOf(entry)}</small>
      </header>
      {race && <Race {...race} />}
      <div>
        {errors.map(({ step, text }) => (
          <Text
            title="Error that the caller is never shown"
            note={step && `in ${step}`}
            text={text}
            tone="hidden-error"
          />
        ))}
      </div>
      {result && <Card key={state.runs} />}
      {result && <Text title="What the model reads" note={sizeOf(text)} text={text} />}
      {told && <Text title="What the card told the model" note={sizeOf(told)} text={told} />}
      {result && (
        <Text
          title="Envelope"
          note={sizeOf(envelope)}
          text={JSON.stringify(result.structuredContent, null, 2)}
        />
      )}
      {args !== undefined && <Text title="Sent" text={JSON.stringify(args, null, 2)} />}
    </section>
  );
}

/** An attachment that is not text is only named. */
function textOf(block: object): string {
  const { type, text, mimeType } = { ...fieldsOf(block), ...fieldsOf(fieldsOf(block).resource) };
  return typeof text === "string" ? text : `[${type}: ${mimeType}]`;
}

function Text(
  { title, note, text, tone = "" }: { title: string; note?: string; text: string; tone?: string },
): ComponentChildren {
  return (
    <div class={`part ${tone}`}>
      <header>
        <h3>{title}</h3>
        <small>{note}</small>
      </header>
      <pre tabIndex={0} role="group" aria-label={title}>{text}</pre>
    </div>
  );
}

/** `updateFrame` gives the frame its bridge and its card. */
function Card(): ComponentChildren {
  const { theme, width } = state;
  return (
    <div class="part">
      <header>
        <h3>Card</h3>
        <Toggle
          label="Theme"
          options={["light", "dark"]}
          chosen={theme}
          onChoose={(theme) => change({ theme })}
        />
        <Toggle
          label="Width"
          options={["phone", "wide"]}
          chosen={width}
          onChoose={(width) => change({ width })}
        />
      </header>
      <div class={`stage ${theme} ${width}`}>
        <iframe title="Card" sandbox="allow-scripts" />
      </div>
    </div>
  );
}

function change(choice: Partial<typeof state>): void {
  Object.assign(state, choice);
  card.redraw();
}

function Race({ tallies, keyed, question }: NonNullable<Entry["race"]>): ComponentChildren {
  const done = tallies[0].count;
  return (
    <div class="part">
      <p>
        <strong>{`${done} of ${RACE_SIZE} calls ran`}</strong>,{" "}
        {keyed ? "with one idempotency key" : "with no idempotency key"}.
        {question && ` They all had the confirmation token for “${question}”`}
      </p>
      <table aria-label="Outcomes">
        <thead>
          <tr>
            <th>Outcome</th>
            <th class="figure">Calls</th>
            <th>Message</th>
          </tr>
        </thead>
        <tbody>
          {tallies.map(({ outcome, count, message }) => (
            <tr>
              <th scope="row">
                <code>{outcome}</code>
              </th>
              <td class="figure">{count}</td>
              <td class="quiet">{message}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
