import { fork } from "node:child_process";
import { once } from "node:events";
import process from "node:process";

/** Starts `from`, which is "file" or "file#export" in contenders/, in a process of its own. */
async function start({ from, options = {} }, started) {
  const child = fork(new URL("child.mjs", import.meta.url), [JSON.stringify({ from, options })], {
    execArgv: ["--expose-gc"],
    env: { ...process.env, NODE_ENV: "production" },
    stdio: ["pipe", "pipe", "inherit", "ipc"],
  });
  const exited = once(child, "exit");
  started.push({ child, exited });
  const ended = exited.then(([code, signal]) =>
    Promise.reject(new Error(`${from} ended: ${signal ?? code}`))
  );
  const answer = async () => (await Promise.race([once(child, "message"), ended]))[0].answer;

  return {
    port: await answer(),
    stdin: child.stdin,
    stdout: child.stdout,
    /** Rejects when the process ends. */
    ended,
    /** Asks one of child.mjs's questions. */
    ask(question, detail) {
      child.send({ question, detail });
      return answer();
    },
  };
}

/** Lends `work` a way to start contenders, and ends them all when it is over. */
export async function withProcesses(work) {
  const started = [];
  try {
    return await work((contender) => start(contender, started));
  } finally {
    for (const { child } of started) child.kill("SIGKILL");
    await Promise.all(started.map(({ exited }) => exited));
  }
}
