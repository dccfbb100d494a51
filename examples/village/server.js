// The game's server. It serves the page, gives each player a token, and judges their deeds.
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { Hearsay } from "hearsay-client";
import { startHearsay } from "./local-hearsay.js";
import { buildVillage, Visit } from "./village.js";

const VISIT_SECONDS = 6 * 60 * 60;
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const POLICY = "default-src 'self'; img-src data:";

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());

const { HEARSAY, TOKEN, PORT = 8080 } = process.env;
const { url, token } = HEARSAY ? { url: HEARSAY, token: TOKEN } : await startHearsay();
const hearsay = new Hearsay({ url, token });
const game = await buildVillage(hearsay);
const files = new Map([
  ...readFolder("/", new URL("public/", import.meta.url)),
  ...readFolder("/hearsay-client/", new URL(".", import.meta.resolve("hearsay-client"))),
]);
/** By the Authorization header that their player sends. */
const visits = new Map();

function readFolder(prefix, folder) {
  return readdirSync(folder).map((name) => [prefix + name, readFileSync(new URL(name, folder))]);
}

async function arrive() {
  const visit = new Visit(hearsay, game);
  const token = await game.playerToken(visit.playerId, { seconds: VISIT_SECONDS });
  visits.set(`Bearer ${token}`, visit);
  setTimeout(() => visits.delete(`Bearer ${token}`), VISIT_SECONDS * 1000);
  return { adventure: game.id, playerId: visit.playerId, token };
}

/** Pass on the page's call with the page's own token, so that Hearsay needs no CORS setting. */
async function forward(request, response, path) {
  const { method, headers } = request;
  const { accept = "*/*", authorization = "" } = headers;
  const hangUp = new AbortController();
  response.on("close", () => hangUp.abort());
  const answer = await fetch(url.replace(/\/$/, "") + path, {
    method,
    headers: { accept, authorization, "content-type": "application/json" },
    // Whole, because Hearsay wants to know a body's length.
    body: method === "POST" ? Buffer.concat(await request.toArray()) : undefined,
    signal: hangUp.signal,
  });
  response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
  await pipeline(answer.body ?? [], response);
}

async function route(request, response) {
  const { pathname, search } = new URL(request.url, "http://village");
  const visit = visits.get(request.headers.authorization);
  const deed = pathname.match(/^\/deeds\/(ring|steal|leave)$/)?.[1];
  const file = pathname === "/" ? "/index.html" : pathname;
  const send = (status, type, body) => {
    response.writeHead(status, { "content-type": type, "content-security-policy": POLICY });
    response.end(body);
  };
  const sendJson = (body) => send(200, "application/json", JSON.stringify(body));

  if (pathname.startsWith("/api/game/")) await forward(request, response, pathname + search);
  else if (request.method === "POST" && pathname === "/visits") sendJson(await arrive());
  else if (request.method === "POST" && deed && visit) sendJson(await visit[deed]());
  else if (files.has(file)) send(200, TYPES[extname(file)] ?? "text/plain", files.get(file));
  else send(404, "text/plain", "Not found");
}

const server = createServer((request, response) => {
  route(request, response).catch((error) => {
    if (response.headersSent) return response.destroy();
    console.error(error.message);
    response.writeHead(502).end();
  });
});
server.listen(PORT, "127.0.0.1", () => {
  console.log(`Play at http://127.0.0.1:${server.address().port}/ (Ctrl-C stops it)`);
});
