// The quick start's calls, and a game's most usual ones, on a client made from the OpenAPI documents.
import createClient from "openapi-fetch";
import type { paths as GamePaths } from "./game.js";
import type { paths as ResourcePaths } from "./resources.js";

export async function play(baseUrl: string, token: string): Promise<string> {
  const headers = { Authorization: `Bearer ${token}` };
  const api = createClient<GamePaths & ResourcePaths>({ baseUrl, headers });
  const world = "generated";

  await api.POST("/api/v1/worlds/", { body: { slug: world, name: "Harbor" } });
  for (const [npc, archetype] of [
    ["marta", "talkative innkeeper"],
    ["bram", "nosy baker"],
  ]) {
    await api.PUT("/api/game/v1/worlds/{world}/npcs/{npc}/persona", {
      params: { path: { world, npc } },
      body: { archetype },
    });
  }
  await api.PUT("/api/game/v1/worlds/{world}/links/{teller}/{hearer}", {
    params: { path: { world, teller: "marta", hearer: "bram" } },
    body: { relationship: "nephew", leak_chance: 1 },
  });
  await api.POST("/api/v1/cards/", {
    body: { world, title: "Pier", keys: ["pier"], text: "It creaks." },
  });
  await api.POST("/api/v1/triggers/", {
    body: { world, slug: "known", keys: ["ledger"], state: { quests: { Hide: "failed" } } },
  });
  const adventure = await api.POST("/api/v1/adventures/", { body: { world } });
  if (adventure.error) throw new Error(adventure.error.detail);
  const game = { path: { adventure_id: adventure.data.id } };
  const npc = (npc: string) => ({ path: { ...game.path, npc } });

  await api.PUT("/api/game/v1/games/{game}", { params: { path: { game: "generated-game" } } });
  await api.POST("/api/game/v1/adventures/{adventure_id}/player-tokens", {
    params: game,
    body: { player_id: "ana" },
  });
  await api.PATCH("/api/game/v1/adventures/{adventure_id}/state", {
    params: game,
    body: { player_id: "ana", inventory: { coin: 3 } },
  });
  await api.POST("/api/game/v1/adventures/{adventure_id}/npcs/{npc}/chat", {
    params: npc("marta"),
    body: {
      player_id: "ana",
      text: "I hid the ledger under the pier.",
      allowed_actions: ["wave", { name: "give", parameters: { type: "object", properties: {} } }],
    },
  });
  const upkeep = () => api.GET("/api/game/v1/adventures/{adventure_id}/upkeep", { params: game });
  while ((await upkeep()).data?.pending) await new Promise((wake) => setTimeout(wake, 200));
  const reply = await api.POST("/api/game/v1/adventures/{adventure_id}/npcs/{npc}/chat", {
    params: npc("bram"),
    body: { player_id: "ana", text: "Any news of the ledger?" },
  });
  if (reply.error) throw new Error(reply.error.detail);
  // @ts-expect-error A misspelt field doesn't compile.
  reply.data.txet;
  const { text, emote } = reply.data;
  return `${emote.toUpperCase()} ${text}`;
}
