/** @jsxRuntime automatic */
/** @jsxImportSource react */
/** @jsxImportSourceTypes @types/react */
// @ts-types="@types/react"
import type { ReactNode } from "react";

interface ApprovalProps {
  id: string;
  /** The kit's question, and then a line with a code that is not meant for the person. */
  requestReason?: string;
  /** The person's answer, once they have given it. */
  approved?: boolean;
  /** Whether an approval has no result, and none is on its way. */
  isLost?: boolean;
  /** Left out once the question can no longer be answered. */
  onAnswer?(answer: { id: string; approved: boolean }): unknown;
  /** Left out once a lost approval can no longer be sent again. */
  onResend?(): unknown;
}

/** The kit's question about a write that the model has asked for. */
export function Approval(
  { id, requestReason = "", approved, isLost, onAnswer, onResend }: ApprovalProps,
): ReactNode {
  return (
    <fieldset aria-label="Approval">
      <p>{requestReason.slice(0, requestReason.lastIndexOf("\n"))}</p>
      {approved === undefined
        ? (
          <>
            <button type="button" disabled={!onAnswer} onClick={() => onAnswer?.({ id, approved: true })}>
              Approve
            </button>
            <button type="button" disabled={!onAnswer} onClick={() => onAnswer?.({ id, approved: false })}>
              Deny
            </button>
          </>
        )
        : <div>You {approved ? "approved" : "denied"} this.</div>}
      {isLost && (
        <div role="alert">
          It is not known whether this was done.{" "}
          {onResend ? "If you send the approval again, it is done only once." : "Ask to see the record."}
        </div>
      )}
      {isLost && onResend && <button type="button" onClick={() => onResend()}>Send it again</button>}
    </fieldset>
  );
}
