import { type CanActivate, type ExecutionContext, Injectable, UnauthorizedException } from "@nestjs/common";

/** A real app asks its identity provider. This one knows two tokens. */
const USERS = new Map([["ada-token", "ada"], ["bo-token", "bo"]]);

export function userOf(token = ""): string | undefined {
  return USERS.get(token);
}

export function tokenIn(headers: { authorization?: string }): string | undefined {
  return headers.authorization?.replace(/^Bearer /i, "");
}

/** Everyone who is signed in may read, and only Ada may write. */
@Injectable()
export class SignInGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { method, headers } = context.switchToHttp().getRequest();
    const user = userOf(tokenIn(headers));
    if (!user) throw new UnauthorizedException();
    return method === "GET" || user === "ada";
  }
}
