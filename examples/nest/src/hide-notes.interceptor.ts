import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from "@nestjs/common";
import { map, type Observable } from "rxjs";

/** Takes the accountants' note out of an invoice before it leaves. */
@Injectable()
export class HideNotesInterceptor implements NestInterceptor {
  intercept(_context: ExecutionContext, next: CallHandler): Observable<unknown> {
    return next.handle().pipe(map(({ note: _note, ...invoice }) => invoice));
  }
}
