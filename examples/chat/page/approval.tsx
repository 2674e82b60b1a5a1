/** @jsxRuntime automatic */
/** @jsxImportSource react */
/** @jsxImportSourceTypes @types/react */
// @ts-types="@types/react"
import type { ReactNode } from "react";

interface ApprovalProps {
  id: string;
  /** The kit's question, and then a line with a code that is not meant for the person. */
  requestReason?: string;
  /** Left out once the question can no longer be answered. */
  onAnswer?(answer: { id: string; approved: boolean }): unknown;
}

/** The kit's question about a write that the model has asked for. */
export function Approval({ id, requestReason = "", onAnswer }: ApprovalProps): ReactNode {
  return (
    <fieldset aria-label="Approval" disabled={!onAnswer}>
      <p>{requestReason.slice(0, requestReason.lastIndexOf("\n"))}</p>
      <button type="button" onClick={() => onAnswer?.({ id, approved: true })}>Approve</button>
      <button type="button" onClick={() => onAnswer?.({ id, approved: false })}>Deny</button>
    </fieldset>
  );
}
