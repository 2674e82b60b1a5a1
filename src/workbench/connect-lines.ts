/** The lines that add the workbench's MCP server to a client, by what they are for. */
export function connectLines(origin: string): [string, string][] {
  const [name, url] = ["chat-kit-dev", `${origin}/mcp`];
  return [
    ["Claude Code", `claude mcp add --transport http ${name} ${url}`],
    ["Codex", `codex mcp add ${name} --url ${url}`],
    ["A JSON configuration", JSON.stringify({ mcpServers: { [name]: { type: "http", url } } })],
  ];
}
