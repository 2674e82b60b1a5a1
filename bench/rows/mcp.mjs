import { compareCpu } from "../harness/compare.mjs";
import { overHttp, overStdio } from "../harness/drivers.mjs";
import { opening, repeated, toolsCall, toolsList } from "../work/requests.mjs";

const options = { tools: 100 };

/** The kit's two hosts. Each is held to every target. */
const HOSTS = [{ name: "kit", from: "kit-mcp#http" }, { name: "kit-express", from: "kit-express" }];
const KITS = HOSTS.map((host) => ({ ...host, options }));

export function call(era) {
  // fastmcp and mcp-lite speak only the legacy protocol.
  const peers = [
    { name: "sdk", from: "sdk#http", options },
    { name: "tmcp", from: "tmcp", options },
    ...era === "legacy" ? ["fastmcp", "mcp-lite"].map((name) => ({ name, from: name, options })) : [],
  ];
  return compareCpu({
    title: `\`tools/call\`, HTTP, ${era}`,
    drive: overHttp(toolsCall(era)),
    contenders: [
      { name: "floor", from: "floor#mcp", options },
      { name: "floor-express", from: "floor#mcp", options: { ...options, onExpress: true } },
      { name: "same-work", from: "same-work", options },
      ...KITS,
      ...peers,
    ],
    targets: HOSTS.flatMap(({ name }) => [
      { of: name, beside: "same-work", atMost: 1.25 },
      ...peers.map((peer) => ({ of: name, beside: peer.name, atMost: 1 })),
    ]),
  });
}

export function scale(era) {
  return compareCpu({
    title: `10 and 1,000 tools, ${era}`,
    drive: overHttp(toolsCall(era)),
    contenders: HOSTS.flatMap(({ name, from }) =>
      [10, 1000].map((tools) => ({ name: `${name}-${tools}`, from, options: { tools } }))
    ),
    targets: HOSTS.map(({ name }) => ({ of: `${name}-1000`, beside: `${name}-10`, atMost: 1.3 })),
  });
}

export function list(era) {
  const floor = (name, more) => ({ name, from: "floor-list", options: { ...options, era, ...more } });
  return compareCpu({
    title: `\`tools/list\`, ${era}`,
    // All contenders share one check, so it also proves that they send the same bytes.
    drive: overHttp(repeated(toolsList(era, options.tools))),
    contenders: [
      floor("floor"),
      floor("floor-express", { onExpress: true }),
      floor("floor-stringify", { stringifies: true }),
      ...KITS,
    ],
    targets: HOSTS.map(({ name }) => ({ of: name, beside: "floor", atMost: 2.5 })),
  });
}

export function stdio(era) {
  return compareCpu({
    title: `\`tools/call\`, stdio, ${era}`,
    drive: overStdio(opening(era), toolsCall(era)),
    contenders: [{ name: "sdk", from: "sdk#stdio", options }, {
      name: "kit",
      from: "kit-mcp#stdio",
      options,
    }],
    targets: [{ of: "kit", beside: "sdk", atMost: 0.6 }],
  });
}
