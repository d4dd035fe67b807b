// Queues COUNT jobs, works them off with a task that does nothing, and prints the seconds that took.
import { Logger, run, runMigrations } from "graphile-worker";
import pg from "pg";

const [kind, count] = process.argv.slice(2);
const { DATABASE_URL: connectionString, PAYLOAD } = process.env;
const logger = new Logger(() => () => {});
const db = new pg.Client(connectionString);
const CONCURRENCY = 4;

async function graphile(worker) {
    await runMigrations({ connectionString, logger });
    await db.query("TRUNCATE graphile_worker._private_jobs");
    await db.query(`SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
        SELECT ('nothing', $2::json, null, null, null, null, null, null)::graphile_worker.job_spec
          FROM generate_series(1, $1)))`, [count, PAYLOAD]);
    await db.query("VACUUM ANALYZE graphile_worker._private_jobs");

    const started = performance.now();
    const { promise: allSeen, resolve } = Promise.withResolvers();
    let left = +count;
    const runner = await run({
        connectionString, logger, preset: { worker }, noHandleSignals: true,
        taskList: { nothing: () => void (--left || resolve()) },
    });
    await allSeen;
    await runner.stop();
    return started;
}

// One transaction, and one round trip, for each row.
async function skipLocked() {
    await db.query(`DROP TABLE IF EXISTS job; CREATE TABLE job (id bigserial PRIMARY KEY, payload json)`);
    await db.query("INSERT INTO job (payload) SELECT $2::json FROM generate_series(1, $1)", [count, PAYLOAD]);
    await db.query("VACUUM ANALYZE job");

    const started = performance.now();
    const pool = new pg.Pool({ connectionString });
    const text = `DELETE FROM job WHERE id = (SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
                  RETURNING payload`;
    await Promise.all(Array.from({ length: CONCURRENCY }, async () => {
        while ((await pool.query({ name: "take", text })).rowCount);
    }));
    await pool.end();
    return started;
}

await db.connect();
const started = await {
    default: () => graphile({ concurrentJobs: CONCURRENCY }),
    batched: () => graphile({
        concurrentJobs: 24, maxPoolSize: 25, localQueue: { size: 500 },
        completeJobBatchDelay: 0, failJobBatchDelay: 0,
    }),
    loop: skipLocked,
}[kind]();
console.log((performance.now() - started) / 1000);

const table = kind === "loop" ? "job" : "graphile_worker._private_jobs";
process.exitCode = (await db.query(`SELECT FROM ${table} LIMIT 1`)).rowCount;
await db.end();
