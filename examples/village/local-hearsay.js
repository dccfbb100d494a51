// Starts this checkout's Hearsay, for when none is named.
import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const RUN = fileURLToPath(new URL("../../run", import.meta.url));
const OPTIONS = { stdio: ["ignore", "pipe", "inherit"], shell: process.platform === "win32" };

/** Return the `url` of a server that ends with this process, and a creator's `token`. */
export async function startHearsay() {
  console.log("Starting Hearsay. The first time, it installs what it needs.");
  const printed = execFileSync(RUN, ["token", "village", "--create"], OPTIONS);
  const token = printed.toString().trim().split("\n").at(-1);

  const server = spawn(RUN, ["serve", "--port", "0"], OPTIONS);
  process.on("exit", () => server.kill());
  const url = await new Promise((resolve, reject) => {
    createInterface(server.stdout).on("line", (line) => {
      console.log(line);
      const found = line.match(/running at (\S+)/);
      if (found) resolve(found[1]);
    });
    server.on("exit", () => {
      reject(new Error("Hearsay didn't start. To use one that is running, set HEARSAY and TOKEN."));
    });
  });
  return { url, token };
}
