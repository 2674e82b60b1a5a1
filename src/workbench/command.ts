export function run(_argv: string[]): Promise<number> {
  throw new Error("unwritten");
}
