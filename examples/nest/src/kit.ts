import { createKit } from "@afford/chat-kit";
import { capabilitiesFromNest } from "@afford/chat-kit/nest";
import type { INestApplication } from "@nestjs/common";
import { DocumentBuilder, SwaggerModule } from "@nestjs/swagger";
import { userOf } from "./sign-in.guard.ts";

export async function kitOf(app: INestApplication) {
  const document = SwaggerModule.createDocument(app, new DocumentBuilder().build());
  const capabilities = await capabilitiesFromNest(app, document, {
    headers: (caller: { token: string }) => ({ authorization: `Bearer ${caller.token}` }),
  });
  return createKit({
    capabilities,
    ctx: {},
    principal: (auth) => {
      const id = userOf(auth?.token);
      return id && auth?.token ? { id, token: auth.token } : null;
    },
  });
}
