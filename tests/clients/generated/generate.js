// Writes the types of both APIs, with openapi-typescript's default options.
import { writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

for (const [file, api] of Object.entries({ "game.ts": "game/v1", "resources.ts": "v1" })) {
  const document = new URL(`${process.env.HEARSAY}/api/${api}/openapi.json`);
  writeFileSync(file, astToString(await openapiTS(document)));
}
