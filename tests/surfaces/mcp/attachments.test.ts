import { Buffer } from "node:buffer";
import { afterAll, beforeAll, describe, expect, it } from "#testing";
import { serveWithEdge } from "../../support/api-hosts.ts";
import { type Era, ERAS, httpClient, stdioClient } from "../../support/clients.ts";
import { BYTES, createFiles, SAMPLES, TEXT } from "../../fixtures/files.ts";

const base64 = (from: number) => Buffer.from(BYTES.subarray(from)).toString("base64");

describe("attachments over MCP", () => {
  const { kit, state } = createFiles();
  let servers: Awaited<ReturnType<typeof serveWithEdge>>;
  beforeAll(async () => void (servers = await serveWithEdge(kit)));
  afterAll(() => servers.close());

  async function callFiles(era: Era, server: "owner" | "edge", files = SAMPLES) {
    state.files = files;
    const client = await httpClient(era, servers[server].mcp);
    return await client.callTool({ name: "files", arguments: {} }).finally(() => client.close());
  }

  for (const era of ERAS) {
    for (const server of ["owner", "edge"] as const) {
      it(`a ${era} client of the ${server} gets a block for each file, and no second copy`, async () => {
        const { content: [text, ...blocks], structuredContent } = await callFiles(era, server);
        expect(blocks).toMatchObject([
          { type: "image", mimeType: "image/png", data: base64(0) },
          { type: "audio", mimeType: "audio/wav", data: base64(1) },
          { type: "resource", resource: { mimeType: "text/csv; charset=utf-8", text: TEXT } },
          { type: "resource", resource: { mimeType: "application/pdf", blob: base64(2) } },
        ]);
        expect(Object(structuredContent).attachments[0])
          .toEqual({ mime_type: "image/png", name: "chart.png", description: "A chart" });
        expect(JSON.stringify([text, structuredContent])).not.toMatch(/base64|😀|[\w+/]{80}/u);
      });
    }
  }

  it("text that is not UTF-8 keeps its bytes", async () => {
    const { content } = await callFiles("modern", "owner", [{ data: BYTES, mimeType: "text/plain" }]);
    expect(content[1]).toMatchObject({ resource: { blob: base64(0) } });
  });

  for (const era of ["v1", "modern"] as const) {
    it(`the largest result fits what a ${era} client reads over stdio`, async () => {
      const client = await stdioClient(era, "tests/fixtures/files-stdio.ts");
      const { content } = await client.callTool({ name: "files", arguments: {} }).finally(() =>
        client.close()
      );
      expect(content.map(({ type }) => type)).toEqual(["text", "resource", "image"]);
    });
  }
});
