import type { CallEvent } from "@afford/chat-kit";
import { context, SpanKind, SpanStatusCode, trace, type Tracer } from "@opentelemetry/api";

export function recordSpan(tracer: Tracer, event: CallEvent): void {
  const [, traceId, spanId, flags] = event.traceparent?.split("-") ?? [];
  const remote = { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: true };
  const parent = traceId ? trace.setSpanContext(context.active(), remote) : context.active();
  const endTime = Date.now();
  // A name that is not the kit's is the caller's own text, and there is no end of those.
  const span = tracer.startSpan(event.resource ? event.capability : "unknown", {
    kind: SpanKind.SERVER,
    startTime: endTime - event.durationMs,
    attributes: {
      "kit.call_id": event.callId,
      "kit.record_id": event.id,
      "kit.surface": event.surface,
      "kit.replayed": event.replayed,
      "enduser.id": event.caller,
      "error.type": event.code,
    },
  }, parent);
  if (event.code === "INTERNAL" || event.code === "UNAVAILABLE") {
    span.setStatus({ code: SpanStatusCode.ERROR });
  }
  span.end(endTime);
}
