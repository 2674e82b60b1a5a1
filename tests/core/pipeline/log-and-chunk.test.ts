import { describe, expect, it } from "#testing";
import { pino } from "pino";
import * as v from "valibot";
import { z } from "zod";
import { createDiary } from "../../fixtures/diary.ts";
import { serveWithEdge } from "../../support/api-hosts.ts";

describe("execute's log", () => {
  it("goes to pino at its level, with the call's id and capability, and to no caller", async () => {
    const lines = [];
    const logger = pino({ base: null, timestamp: false }, { write: (line) => lines.push(JSON.parse(line)) });
    const { kit } = createDiary(({ log: { debug, info, warn, error } }) => {
      debug("Below pino's level");
      info("100%s done", { cents: 5, callId: "forged" });
      warn("Plain");
      error("Failed", new RangeError("Too far"));
    }, { logger });
    const result = await kit.call("note");
    const call = { callId: result.data, capability: "note" };
    expect(lines).toEqual([
      { ...call, level: 30, msg: "100%s done", cents: 5 },
      { ...call, level: 40, msg: "Plain" },
      {
        ...call,
        level: 50,
        msg: "Failed",
        err: expect.objectContaining({ type: "RangeError", message: "Too far" }),
      },
    ]);
    expect(JSON.stringify(result)).not.toContain("Plain");
  });

  it("never fails a call, and tells onError of a logger that throws or rejects", async () => {
    const fail = () => {
      throw new Error("Disk full");
    };
    const logger = { debug: fail, info: () => Promise.reject(new Error("Gone")), warn() {}, error() {} };
    const { kit, errors } = createDiary(({ log }) => {
      log.debug("a");
      log.warn("b", Object.defineProperty({}, "field", { enumerable: true, get: fail }));
      log.info("c");
    }, { logger });
    expect((await kit.call("note")).resource).toBe("note");
    expect(errors).toEqual([["log", "Disk full"], ["log", "Disk full"], ["log", "Gone"]]);
  });

  it("needs a logger that has every level, under its right name", () => {
    expect(() => createDiary(() => {}, { logger: pino })).toThrow("`logger` needs the methods debug, info");
    expect(() => createDiary(() => {}, { loger: console })).toThrow("`loger` is not an option");
  });
});

describe("a chunk", () => {
  const heardFrom = async (kit) => {
    const heard = [];
    await kit.call("note", {}, undefined, { onProgress: (report) => heard.push(report) });
    return heard;
  };
  const schemas = {
    zod: z.object({ word: z.string(), at: z.date() }),
    "zod, with an async check": z.object({
      word: z.string().refine(() => Promise.resolve(true)),
      at: z.date(),
    }),
    valibot: v.object({ word: v.string(), at: v.date() }),
  };

  for (const [name, chunk] of Object.entries(schemas)) {
    it(`sends only what its schema declares, and no report that does not fit, in ${name}`, async () => {
      const { kit, errors } = createDiary(async ({ progress }) => {
        await progress({ progress: 1, data: { word: "a", at: new Date(0), secret: "key" } });
        await progress({ progress: 2, data: { word: 1, at: new Date(0) } });
        await progress({ message: "No data" });
      }, { declared: { chunk } });
      expect(await heardFrom(kit)).toEqual([
        { progress: 1, data: { word: "a", at: "1970-01-01T00:00:00.000Z" } },
        { message: "No data" },
      ]);
      expect(errors).toEqual([[
        "execute",
        expect.stringMatching(/^The report's data does not match its chunk: word/),
      ]]);
    });
  }

  it("is in the manifest, and so reaches a remote kit", async () => {
    const { kit } = createDiary(({ progress }) => progress({ data: "a" }), {
      declared: { chunk: z.string() },
    });
    const { remote, close } = await serveWithEdge(kit);
    try {
      expect([remote.get("note").chunk_schema, await heardFrom(remote)]).toEqual([{ type: "string" }, [{
        data: "a",
      }]]);
    } finally {
      await close();
    }
  });

  it("must be a schema", () => {
    expect(() => createDiary(() => {}, { declared: { chunk: "text" } })).toThrow("its chunk can't be used");
  });
});
