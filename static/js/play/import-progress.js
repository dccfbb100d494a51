// Shows how far the memories of an imported chat have come, and leaves when they are built.

import { createApi } from "./api.js";
import { watchUpkeep } from "./upkeep-watch.js";

const banner = document.getElementById("import-progress");
const readUpkeep = watchUpkeep(createApi(document.getElementById("play").dataset.adventureId), show);

async function show() {
  const upkeep = banner.isConnected && (await readUpkeep());
  if (!upkeep) return;
  if (upkeep.import_percent === undefined) banner.remove();
  else banner.querySelector("progress").value = upkeep.import_percent;
}

show();
