// The clients are other people's programs, and they can run commands. So they get no network but loopback, no
// privileges, none of this process's environment, and a home that ends with them.
import { execFile, spawnSync } from "node:child_process";
import { mkdtemp, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { inRepo } from "../../support/processes.ts";

// When the first process of a PID namespace ends, so do all the others.
const [PROGRAM, ...UNSHARE] = [
  ...process.getuid?.() === 0 ? [] : ["sudo", "--non-interactive"],
  ...["unshare", "--net", "--pid", "--fork", "--mount-proc", "sh", "-euc"],
];

// The repository and Node may be in a home that others can't enter, so they are mounted where the user can read them.
// Node still looks for OpenSSL's settings where it was installed, and won't start if that is forbidden. A missing file
// does no harm, so such a home is covered with an empty folder.
const ENTER = `
  box=$1 repo=$2 node=$3
  shift 3
  as_nobody="setpriv --reuid=65534 --regid=65534 --clear-groups --no-new-privs"
  ip link set lo up
  mount -t tmpfs -o mode=755 tmpfs "$box"
  cd "$box"
  umask 022
  for name in dist examples node_modules tests; do
    mkdir -p repo/$name
    mount --bind -o ro "$repo/$name" repo/$name
  done
  cp "$repo/package.json" repo
  mkdir node
  mount --bind -o ro "$node" node
  folder=$node
  until $as_nobody test -x "$(dirname "$folder")"; do folder=$(dirname "$folder"); done
  [ "$folder" = "$node" ] || mount -t tmpfs -o mode=755 tmpfs "$folder"
  install -d -o 65534 -g 65534 home home/project tmp
  cd home/project
  exec $as_nobody env -i HOME="$box/home" TMPDIR="$box/tmp" PATH="$box/node/bin:/usr/bin:/bin" "$@"
`;

/** Whether this machine can make the sandbox. It takes Linux, iproute2, and root or sudo with no password. */
export const canSandbox = () => spawnSync(PROGRAM, [...UNSHARE, "ip link set lo up"]).status === 0;

/** Runs a TypeScript file of the repository in a new sandbox, and returns what it prints. */
export async function runInSandbox(path: string, args: string[], env: Record<string, string> = {}) {
  const box = await mkdtemp("/tmp/chat-kit-"); // the user may not be able to enter a TMPDIR
  const folders = [box, inRepo(""), dirname(dirname(process.execPath))];
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const command = [...variables, "node", join(box, "repo", path), ...args];
  try {
    const all = [...UNSHARE, ENTER, "sandbox", ...folders, ...command];
    return (await promisify(execFile)(PROGRAM, all, { maxBuffer: 2 ** 26 }))
      .stdout;
  } finally {
    await rmdir(box);
  }
}
