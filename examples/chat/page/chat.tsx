/** @jsxRuntime automatic */
/** @jsxImportSource react */
/** @jsxImportSourceTypes @types/react */
import { useChat } from "@ai-sdk/react";
import { isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";
// @ts-types="@types/react"
import { type ReactNode, useRef } from "react";
import { Approval } from "./approval.tsx";
import { Card } from "./card.tsx";

const SUGGESTIONS = ["List my expenses", "Show e5", "Pay e4"];

/** The conversation, and the box that adds to it. */
export function Chat(): ReactNode {
  const { messages, sendMessage, addToolApprovalResponse, status, error } = useChat({
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const isBusy = status === "submitted" || status === "streaming";
  /** What each card has said of the person's actions since their last message. */
  const reports = useRef(new Map<string, string>()).current;

  function send(text: string): void {
    if (isBusy || !text.trim()) return;
    const fromCards = [...reports.values()].map((data) => ({ type: "data-card" as const, data }));
    reports.clear();
    sendMessage({ parts: [...fromCards, { type: "text", text }] });
  }

  function draw(part: UIMessage["parts"][number], isLatest: boolean, key: number): ReactNode {
    if (part.type === "text") return <p key={key}>{part.text}</p>;
    if (!isToolUIPart(part)) return null;
    switch (part.state) {
      case "approval-requested":
        // `useChat` can answer only the questions of its last message.
        return (
          <Approval key={key} {...part.approval} onAnswer={isLatest ? addToolApprovalResponse : undefined} />
        );
      case "approval-responded":
        // The kit uses the approval's id as an idempotency key, so it is safe to send again.
        return (
          <Approval
            key={key}
            {...part.approval}
            isLost={part.approval.approved && (!isLatest || !!error)}
            onResend={isLatest ? sendMessage : undefined}
          />
        );
      case "output-denied":
        return <Approval key={key} {...part.approval} />;
      case "output-available":
        return (
          <Card
            key={key}
            part={part}
            onReport={(text) => reports.set(part.toolCallId, text)}
            onSay={send}
          />
        );
      case "output-error":
        return <p key={key} role="alert">{part.errorText}</p>;
    }
  }

  return (
    <>
      <main>
        <div role="log" aria-busy={isBusy}>
          {messages.map((message) => (
            <article key={message.id} className={message.role}>
              {message.parts.map((part, index) => draw(part, message === messages.at(-1), index))}
            </article>
          ))}
          {error && <p role="alert">The reply failed: {error.message}</p>}
        </div>
      </main>
      <footer>
        {SUGGESTIONS.map((text) => (
          <button
            key={text}
            type="button"
            disabled={isBusy}
            onClick={() => send(text)}
          >
            {text}
          </button>
        ))}
        <form action={(form) => send(String(form.get("message")))}>
          <input name="message" aria-label="Message" autoComplete="off" autoFocus />
          <button type="submit" disabled={isBusy}>Send</button>
        </form>
      </footer>
    </>
  );
}
