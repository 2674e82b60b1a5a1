import { resolve } from "node:path";
import process from "node:process";
import { sanitize, shellWord } from "../../surfaces/cli/sanitize.ts";
import { NAME, VERSION } from "./generated/versions.ts";
import { type OwnPackage, TARBALL } from "./own-package.ts";
import { LOWEST_NODE } from "./package-json.ts";

/** What to tell someone whose project has been written. `folder` is as they typed it. */
export function nextSteps(folder: string, own: OwnPackage): string {
  const commands = [
    ...(resolve(folder) === process.cwd() ? [] : [`cd ${pathWord(folder)}`]),
    ...(own.kind === "source" ? packCommands(own.folder) : []),
    "npm install",
    "npm run dev",
  ];
  const paragraphs = [
    `Created a project in ${sanitize(resolve(folder))}`,
    whereChatKitComesFrom(own),
    ...(parseInt(process.versions.node) < LOWEST_NODE
      ? [
        `The project needs Node ${LOWEST_NODE} or later, and this is Node ${process.versions.node}. Switch first.`,
      ]
      : []),
    "Next:",
    commands.map((command) => `  ${command}`).join("\n"),
    "Then read src/invoice.ts. The sign-in in src/sign-in.ts is a demo: replace it before you deploy.",
  ];
  return paragraphs.join("\n\n");
}

function whereChatKitComesFrom({ kind }: OwnPackage): string {
  switch (kind) {
    case "built":
      return `It installs chat-kit from its own copy, vendor/${TARBALL}.`;
    case "source":
      return "This chat-kit ran from its source, and the project needs a build. The commands below put one in vendor/.";
    case "jsr":
      return `This chat-kit is from JSR, and the project installs the same version from npm: ${NAME} ${VERSION}.`;
  }
}

function packCommands(checkout: string): string[] {
  const path = pathWord(resolve(checkout));
  return [`npm ci --prefix ${path}`, `npm pack ${path} --pack-destination vendor --loglevel error`];
}

/** A path as one word of a shell, which no command takes for an option. */
function pathWord(path: string): string {
  return shellWord(sanitize(/^[-+]/.test(path) ? `./${path}` : path));
}
