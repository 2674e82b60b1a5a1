/** Returns pairs of a client's name and the line that adds the workbench's MCP server to that client. */
export function connectLines(origin: string): [string, string][] {
  const [name, url] = ["chat-kit-dev", `${origin}/mcp`];
  return [
    ["Claude Code", `claude mcp add --transport http ${name} ${url}`],
    ["Codex", `codex mcp add ${name} --url ${url}`],
    ["A JSON configuration", JSON.stringify({ mcpServers: { [name]: { type: "http", url } } })],
  ];
}
