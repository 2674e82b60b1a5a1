import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from "@nestjs/common";
import { map, type Observable } from "rxjs";

/** Removes the accountants' note from an invoice before the response is sent. */
@Injectable()
export class HideNotesInterceptor implements NestInterceptor {
  intercept(_context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return next.handle().pipe(map(({ note: _note, ...invoice }) => invoice));
  }
}
