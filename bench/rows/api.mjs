import { compareCpu } from "../harness/compare.mjs";
import { overHttp, withinProcess } from "../harness/drivers.mjs";
import { apiCall } from "../work/requests.mjs";

const options = { tools: 100 };

const asKit = overHttp(apiCall({ unwrap: (envelope) => envelope.data }));
const asOrpc = overHttp(apiCall({ wrap: (json) => ({ json }), unwrap: ({ json }) => json }));
const asTrpc = overHttp(apiCall({ unwrap: ({ result }) => result.data }));

export const api = compareCpu({
  title: "The HTTP API",
  drive: overHttp(apiCall()),
  contenders: [
    { name: "floor", from: "floor#api", options },
    { name: "floor-express", from: "floor#api", options: { ...options, onExpress: true } },
    { name: "same-work", from: "same-work", options, drive: asKit },
    { name: "kit", from: "kit-api#http", options, drive: asKit },
    { name: "kit-express", from: "kit-express", options, drive: asKit },
    { name: "hono", from: "hono", options },
    { name: "orpc", from: "orpc#http", options, drive: asOrpc },
    { name: "trpc", from: "trpc#http", options, drive: asTrpc },
  ],
  targets: ["kit", "kit-express"].map((of) => ({ of, beside: "same-work", atMost: 1.25 })),
});

export const inProcess = compareCpu({
  title: "A read, in-process",
  drive: withinProcess,
  contenders: [
    { name: "floor", from: "floor#direct", options },
    { name: "kit", from: "kit-api#direct", options },
    { name: "orpc", from: "orpc#direct", options },
    { name: "trpc", from: "trpc#direct", options },
  ],
});
