import { Buffer } from "node:buffer";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import express from "express";
import { describe, expect, it } from "#testing";
import { type Mount, MOUNTS, onExpress, using } from "../../support/mounts.ts";
import { chunk, PROTOCOLS, rawPost, read } from "../../support/wire.ts";

const after = (middleware) => onExpress({ before: (app) => app.use(middleware) });
const RAW: [string, Mount] = ["express.raw()", after(express.raw({ type: "*/*" }))];
const PARSERS: [string, Mount][] = [
  ["express.json()", after(express.json())],
  ["express.text()", after(express.text({ type: "*/*" }))],
  RAW,
];
const SET_ENCODING: [string, Mount] = [
  "a middleware that sets the encoding",
  after((request, _response, next) => (request.setEncoding("utf8"), next())),
];
const COMPRESSIONS = Object.entries({ gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync });

for (const { protocol, url, body, envelope, error } of PROTOCOLS) {
  const note = (text: string, encoding = "utf8") =>
    Buffer.from(JSON.stringify(body("write", { note: text })), encoding);
  const write = (server, bytes: Uint8Array, headers = {}) =>
    read(
      fetch(url(server, "write"), {
        method: "POST",
        body: bytes,
        headers: { "content-type": "application/json", ...headers },
      }),
    );

  describe(`the encoding of a body on ${protocol}`, () => {
    for (const [name, mount] of [...MOUNTS, RAW]) {
      it(`is refused if it is Latin-1, and nothing is written: ${name}`, () =>
        using(mount(), async (server) => {
          const answer = await write(server, note("Müller", "latin1"));
          expect(answer.status).toBe(400);
          expect(error(answer.body).message).toContain("not valid UTF-8");
          expect(server.log).toEqual([]);
        }));
    }

    for (const [name, mount] of [...MOUNTS, ...PARSERS, SET_ENCODING]) {
      it(`may have a byte order mark, or a U+FFFD that was meant: ${name}`, () =>
        using(mount(), async (server) => {
          const text = "Müller \uFFFD";
          for (const bytes of [note(text), Buffer.concat([Buffer.from("\uFEFF"), note(text)])]) {
            expect(envelope((await write(server, bytes)).body).data.note).toBe(text);
          }
        }));
    }

    for (const [name, mount] of MOUNTS) {
      it(`is refused if it is Latin-1 in chunks: ${name}`, () =>
        using(mount(), async (server) => {
          const pieces = [note("Müller", "latin1"), ""].map(chunk);
          const answer = await rawPost(url(server, "write"), { "transfer-encoding": "chunked" }, ...pieces)
            .answer;
          expect(error(answer.body).message).toContain("not valid UTF-8");
        }));

      it(`is refused if it is compressed, by the compression's name: ${name}`, () =>
        using(mount(), async (server) => {
          for (const [encoding, compress] of COMPRESSIONS) {
            const answer = await write(server, compress(note("a")), { "content-encoding": encoding });
            expect(answer.status).toBe(415);
            expect(error(answer.body).message).toContain(`Content-Encoding "${encoding}"`);
          }
        }));

      it(`is UTF-8 whatever its headers say: ${name}`, () =>
        using(mount(), async (server) => {
          const headers = {
            "content-type": "application/json; charset=ISO-8859-1",
            "content-encoding": "gzip",
          };
          expect(envelope((await write(server, note("a"), headers)).body).data.note).toBe("a");
        }));
    }

    for (const [name, mount] of PARSERS) {
      it(`may be compressed where ${name} inflates it, and is refused in JSON where that fails`, () =>
        using(mount(), async (server) => {
          const text = "Müller \uFFFD".repeat(50);
          for (const [encoding, compress] of COMPRESSIONS) {
            const headers = { "content-encoding": encoding };
            expect(envelope((await write(server, compress(note(text)), headers)).body).data.note).toBe(text);
            expect((await write(server, note(text), headers)).status).toBe(415);
          }
        }));
    }

    it("may be Latin-1 where it says so and express.text() decodes it", () =>
      using(after(express.text({ type: "*/*" }))(), async (server) => {
        const headers = { "content-type": "application/json; charset=latin1" };
        expect(envelope((await write(server, note("Müller", "latin1"), headers)).body).data.note).toBe(
          "Müller",
        );
      }));
  });
}

describe("escapes in a URL", () => {
  for (const [name, mount] of MOUNTS) {
    it(`must spell UTF-8: ${name}`, () =>
      using(mount(), async ({ api }) => {
        for (const target of ["measure?text=M%FCller", "measure?t%E9xt=a", "measure?text=%C3", "M%FCller"]) {
          const { status, body } = await read(fetch(`${api}/${target}`));
          expect(status).toBe(400);
          expect(body.error.message).toContain("UTF-8");
        }
        for (const [sent, end] of [["a+%C3%BC", "a ü"], ["10%", "10%"], ["%EF%BF%BD", "\uFFFD"]]) {
          expect((await read(fetch(`${api}/measure?text=${sent}`))).body.data.end).toBe(end);
        }
      }));
  }
});
