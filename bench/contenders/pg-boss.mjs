// The timer's update as a bare pg-boss job: no lock, no load and no transaction.
import { CONCURRENCY, drainOf, EXPIRE, PLACE, QUEUE } from "../work/expiries.mjs";
import { openPool, startBoss } from "../work/stores.mjs";

async function contender(url, startWorker) {
  const [pool, boss] = [openPool(url), await startBoss(url)];
  await boss.createQueue(QUEUE);
  async function place(id, due) {
    await pool.query(PLACE, [id, due]);
    await boss.send(QUEUE, { id });
  }
  const work = (onExpired) =>
    startWorker(
      boss,
      ({ data }) => pool.query(EXPIRE, [data.id]).then(onExpired),
    );
  return { answers: { drain: drainOf({ pool, place, work }) } };
}

/** pg-boss's own worker. Without the burst option, it would wait for its next poll after each batch. */
export function work({ url }) {
  return contender(url, async (boss, handle) => {
    const options = { batchSize: CONCURRENCY, burstWhenBatchFull: true };
    await boss.work(QUEUE, options, (jobs) => Promise.all(jobs.map(handle)));
    return () => boss.offWork(QUEUE, { wait: true });
  });
}

/** Uses pg-boss as the kit does: it fetches as many jobs as it has room for, and deletes each when it is done. */
export function fetchLoop({ url }) {
  return contender(url, (boss, handle) => {
    const running = new Set();
    function start(job) {
      const done = handle(job).then(() => boss.deleteJob(QUEUE, job.id)).then(
        () => running.delete(done),
      );
      running.add(done);
    }
    async function emptyQueue() {
      while (true) {
        if (running.size === CONCURRENCY) await Promise.race(running);
        const jobs = await boss.fetch(QUEUE, {
          batchSize: CONCURRENCY - running.size,
        });
        if (!jobs.length) return Promise.all(running);
        jobs.forEach(start);
      }
    }
    const emptied = emptyQueue();
    return () => emptied;
  });
}
