// A Redis server of a test's own, on loopback, which stops when the test ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { findProgram } from "../../scripts/browsers.js";

/** A server on a port that the system picks, which takes connections and says nothing. */
export async function listenSilently() {
  const server = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, close: () => new Promise((resolve) => server.close(resolve)) };
}

/** Skips the calling test, with the reason, if there is no redis-server. Nothing is saved, so a restart loses all. */
export async function startRedis(context, { password = "" } = {}) {
  context.skip(!findProgram("redis-server"), "no redis-server on the PATH");
  const { port, close } = await listenSilently();
  await close();
  let server = null;
  const start = () =>
    new Promise((resolve, reject) => {
      const flags = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--requirepass", password];
      let log = "";
      server = spawn("redis-server", flags.map(String), { cwd: tmpdir(), stdio: ["ignore", "pipe", "inherit"] });
      server.on("exit", () => reject(new Error(`redis-server ended: ${log}`)));
      server.stdout.on("data", (text) => {
        log += text;
        if (log.includes("Ready to accept connections")) resolve();
      });
    });
  const stop = async () => server.kill("SIGKILL") && once(server, "exit");
  await start();
  const url = `redis://${password && `:${password}@`}127.0.0.1:${port}`;
  const client = new Redis(url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on("error", () => {});
  onTestFinished(async () => {
    client.disconnect();
    await stop();
  });
  return { url, port, client, start, stop };
}
