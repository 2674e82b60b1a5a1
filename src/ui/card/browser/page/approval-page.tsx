import { type ComponentChildren, h } from "preact";
import { isTemporary } from "../../../runtime/outcome.ts";
import { Button } from "../buttons.tsx";
import { card, say } from "../context.ts";
import { ObjectFields } from "../form/fields.tsx";
import { Heading, titlesOf } from "../heading.tsx";
import { ListBody } from "../list.tsx";
import { Notice, RefusalNotice } from "../notice.tsx";
import { RecordBody } from "../record.tsx";
import { kindAndId, viewOf } from "../values/view.ts";
import type { Approval } from "./approval.ts";
import { unseenValues } from "./unseen-values.ts";

/** What a person sees before they approve a write: who they are, the record, each argument and the question. */
export function ApprovalPage({ approval }: { approval: Approval }): ComponentChildren {
  const { info, caller, shown, id, ending, error } = approval;
  const view = viewOf(info.resource);
  const isList = !!shown && "items" in shown;
  const titles = shown && (!isList || ending === "approved")
    ? titlesOf(shown)
    : { title: id === undefined ? info.title : kindAndId({ resource: info.resource, id }) };
  return (
    <div class="sheet approval">
      {caller && <p class="caller">{say("signedInAs", { caller })}</p>}
      <header>
        <Heading titles={titles} result={shown} />
      </header>
      <div class="body">
        {shown && ("items" in shown
          ? <ListBody list={shown} view={view} isSelectable={false} />
          : <RecordBody record={shown} view={view} />)}
      </div>
      <div role="alert" class="alerts">
        {error && !ending && <RefusalNotice error={error} />}
        {ending && (
          <Notice tone="plain" headline={say(ending === "rejected" ? "nothingDone" : ending)}>
            <p>{say("backToChat")}</p>
          </Notice>
        )}
      </div>
      {!ending && <Decision approval={approval} />}
    </div>
  );
}

function Decision({ approval }: { approval: Approval }): ComponentChildren {
  const { info, draft, asked, error, isBusy, isSettling } = approval;
  const [unlisted, toAttach] = [unseenValues(approval), approval.fieldsToAttach()];
  const mayReview = draft || error && (isTemporary(error) || error.code === "CONFLICT");
  if (!asked && !mayReview) return null;

  function edited(): void {
    approval.asked = undefined;
    card.redraw();
  }
  return (
    <footer>
      {/* Enter in a field must never approve. An edit during a call would not be in its question. */}
      <form
        noValidate
        aria-label={info.title}
        inert={isBusy}
        onSubmit={(event: Event) => event.preventDefault()}
      >
        <h2>{info.title}</h2>
        {toAttach.length > 0 && (
          <Notice tone="plain" headline={say("attachFiles", { fields: toAttach.join(", ") })} />
        )}
        {draft && <ObjectFields draft={draft} scope={{ ...approval.scope(), edited }} />}
        {unlisted.length > 0 && (
          <dl>
            {unlisted.map(([label, text]) => (
              <div class="wide">
                <dt>{label}</dt>
                <dd>{text}</dd>
              </div>
            ))}
          </dl>
        )}
      </form>
      <div id="question" class="question" role="group" aria-labelledby="question-text" tabIndex={-1}>
        <p id="question-text">{asked ? asked.question : say("reviewFirst")}</p>
        <div class="buttons">
          {asked
            ? (
              <Button
                key="approve"
                class={info.intent === "destructive" ? "danger solid" : "solid"}
                disabled={isBusy}
                isSettling={isSettling}
                onPress={() => approval.approve()}
              >
                {say("approve")}
              </Button>
            )
            : (
              <Button key="review" disabled={isBusy} onPress={() => approval.review()}>
                {say("review")}
              </Button>
            )}
          <Button key="reject" disabled={isBusy} onPress={() => approval.reject()}>{say("reject")}</Button>
        </div>
      </div>
    </footer>
  );
}

/** Says why a link can't be used. */
export function LinkFault(
  { name }: { name: "linkDamaged" | "linkInFrame" | "linkNotAllowed" },
): ComponentChildren {
  return (
    <div class="sheet" role="alert">
      <Notice tone="bad" headline={say(name)} />
    </div>
  );
}
