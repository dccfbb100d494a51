import { findNextPath, request } from "../http.js";

const TURNS_PER_PAGE = 50;
const MEMORIES_PER_PAGE = 30;
const ANSWER_AT_ONCE = { Prefer: "respond-async" };
// These calls wait for a whole reply, and the built-in model may have to load first.
const MODEL_TIMEOUT_MS = 300_000;

/** Return every call that the play page makes about a story, or a chat with `npc` or `group`. */
export function createApi(adventureId, { npc, group } = {}) {
  const adventure = `/api/v1/adventures/${adventureId}/`;
  const game = `/api/game/v1/adventures/${adventureId}/`;
  const cards = "/api/v1/cards/";
  const memories = "/api/v1/memories/";
  const summaries = "/api/v1/summaries/";
  const notebooks = "/api/v1/notebooks/";
  const profiles = "/api/v1/profiles/";
  const ask = (query) => new URLSearchParams({ adventure: adventureId, ...query });
  let chat;

  /** Return the parameters that name the conversation. A chat is opened when first needed. */
  async function locate() {
    if (npc) chat ??= await request("POST", `${game}npcs/${npc}/greet`);
    if (group) chat ??= await request("GET", `${game}groups/${group}`);
    return chat ? { conversation: chat.conversation } : {};
  }
  const read = async (path, query) =>
    request("GET", `${adventure}${path}?${new URLSearchParams({ ...query, ...(await locate()) })}`);
  const command = async (name, body, headers, timeoutMs) =>
    request("POST", game + name, { ...body, ...(await locate()) }, headers, timeoutMs);

  return {
    adventureId,
    npc,
    group,
    isChat: Boolean(npc || group),
    locateStory: () => `/adventures/${adventureId}/`,
    /** Return the address of this same page in a copy of the adventure. */
    locateInFork: (id) => location.pathname.replace(adventureId, id) + location.search,
    locateGroup: (id) => `/adventures/${adventureId}/groups/${id}/`,
    locateChat: (slug) => `/adventures/${adventureId}/chat/${slug}/`,
    readAdventure: () => request("GET", adventure),
    changeAdventure: (changes) => request("PATCH", adventure, changes),
    prepare: () => command("prepare"),
    readStatus: () => read("conversation/"),

    /** Return one page of turns in story order, and the path of the page before it. */
    async readTurns(path) {
      const newest = { order: "newest", limit: TURNS_PER_PAGE };
      const page = await (path ? request("GET", path) : read("turns/", newest));
      return { turns: page.results.toReversed(), olderPath: findNextPath(page) };
    },
    readTurn: (id) => request("GET", `${adventure}turns/${id}/`),
    editTurn: (id, changes) => request("PATCH", `${adventure}turns/${id}/`, changes),
    eraseTurn: (id) => request("DELETE", `${adventure}turns/${id}/`),
    rememberTurn: (id) => request("POST", `${adventure}turns/${id}/remember/`),
    forgetTurn: (id) => request("POST", `${adventure}turns/${id}/forget/`),
    takeBack: (id, kind) => request("POST", `${adventure}turns/${id}/take-back/`, { request: kind }),
    reportTurn: (id, reason) =>
      request("POST", "/api/v1/reports/", { adventure: adventureId, turn: id, reason }),
    readContext: (id) => request("GET", `${adventure}turns/${id}/context/`),

    act(action) {
      const { text, to, default_to, request_id } = action;
      const send = (route, body) => request("POST", game + route, body, ANSWER_AT_ONCE);
      if (action.mode === "continue" && npc) return send(`npcs/${npc}/continue`, { request_id });
      if (action.mode === "continue" && group) return send(`groups/${group}/continue`, { to, request_id });
      if (npc) return send(`npcs/${npc}/chat`, { text, request_id, player_id: null });
      if (group) return send(`groups/${group}/lines`, { text, to, default_to, request_id });
      return send("actions", action);
    },
    startScene: () => request("POST", `${game}npcs/${npc}/scenes`),
    mute: (slug, muted) => command(`npcs/${slug}/mute`, { muted }),
    talk: (slug, talk) => request("POST", `${game}npcs/${slug}/talk`, talk, ANSWER_AT_ONCE),
    retry: (instruction) => command("retry", { instruction }, ANSWER_AT_ONCE),
    suggest: (wish) => command("suggest", wish, {}, MODEL_TIMEOUT_MS),
    writeForMe: (wish) => command("write", wish, {}, MODEL_TIMEOUT_MS),
    giveDirection: async (direction) => request("PUT", `${game}direction`, { ...direction, ...(await locate()) }),
    clearDirection: async () => request("DELETE", `${game}direction?${new URLSearchParams(await locate())}`),
    stop: () => command("stop"),
    undo: () => command("undo"),
    redo: () => command("redo"),
    choose: (id) => command("choose", { turn_id: id }),
    fork: (id) => request("POST", `${game}fork`, { turn_id: id }),

    readMembers: () => request("GET", `${game}members`),
    removeMember: (id) => request("DELETE", `${game}members/${id}`),
    invite: () => request("POST", `${game}invitations`),
    revokeInvitations: () => request("DELETE", `${game}invitations`),
    readGroups: () => request("GET", `${game}groups`),
    makeGroup: (details) => request("POST", `${game}groups`, details),
    leaveGroup: (id) => request("POST", `${game}groups/${id}/leave`),
    readLinks: () => request("GET", `${game}links`),
    makeLinkCode: () => request("POST", `${game}link-codes`),
    unlink: (id) => request("DELETE", `${game}links/${encodeURIComponent(id)}`),

    readScene: () => request("GET", `${adventure}scene/`),
    suggestCharacter: (name) =>
      request("GET", `${adventure}characters/suggestion/?${new URLSearchParams({ name })}`),
    addCharacter: (character) => request("POST", `${adventure}characters/`, character),
    readGrowth: (slug) => readAll(`${adventure}characters/${slug}/growth/`),
    /** Return the first `pages` pages of what is said about the player, as one. */
    async readRumors(query, pages) {
      const results = [];
      let page;
      let path = `${adventure}rumors/?${new URLSearchParams(query)}`;
      for (let count = 0; path && count < pages; count++) {
        page = await request("GET", path);
        results.push(...page.results);
        path = findNextPath(page);
      }
      return { ...page, results, hasMore: path !== null };
    },
    readProfiles: () => readAll(profiles),
    pickProfile: (id) => request("POST", `${profiles}${id}/pick/`, { adventure: adventureId }),

    readNotes: (slug, forgotten) => readAll(`${notebooks}?${ask({ npc: slug, forgotten })}`),
    locateNotebooks: (slug) => `${notebooks}download/?${ask({ npc: slug })}`,
    forgetNote: (id) => request("POST", `${notebooks}${id}/forget/`),
    restoreNote: (id) => request("POST", `${notebooks}${id}/restore/`),

    readCards: () => readAll(`${cards}?${ask()}`),
    addCard: (card) => request("POST", cards, { ...card, adventure: adventureId }),
    changeCard: (id, changes) => request("PATCH", `${cards}${id}/`, changes),
    deleteCard: (id) => request("DELETE", `${cards}${id}/`),
    readScriptCards: () => readAll(`${adventure}script-cards/`),
    changeScriptCard: (id, changes) => request("PATCH", `${adventure}script-cards/${id}/`, changes),
    deleteScriptCard: (id) => request("DELETE", `${adventure}script-cards/${id}/`),
    readKeptCards: (slug) => readAll(`${adventure}kept-cards/${slug && `?npc=${slug}`}`),
    changeKeptCard: (key, slug, changes) =>
      request("PATCH", `${adventure}kept-cards/${key}/${slug && `?npc=${slug}`}`, changes),
    readStrangers: () => readAll(`${adventure}strangers/`),
    acceptStranger: (name) => request("POST", `${adventure}strangers/accept/`, { name }),
    dismissStranger: (name) => request("POST", `${adventure}strangers/dismiss/`, { name }),

    readUpkeep: () => request("GET", `${game}upkeep`),
    /** Return what a block of the summary tree holds, or with none the top of the tree. */
    readSummaries: (block) =>
      request("GET", `${summaries}tree/?${ask(block && { level: block.level, start: block.start })}`),
    changeSummary: (id, changes) => request("PATCH", `${summaries}${id}/`, changes),
    discardSummary: (id) => request("DELETE", `${summaries}${id}/`),

    /** Return the first `pages` pages of the memories that match: the newest first, or the best. */
    async readMemories(query, pages) {
      const found = [];
      let path = `${memories}?${ask({ as_player: true, order: "newest", limit: MEMORIES_PER_PAGE, as_player: true, ...query })}`;
      for (let count = 0; path && count < pages; count++) {
        const page = await request("GET", path);
        found.push(...page.results);
        path = findNextPath(page);
      }
      return { memories: found, hasMore: path !== null };
    },
    readMemory: (id) => request("GET", `${memories}${id}/`),
    changeMemory: (id, changes) => request("PATCH", `${memories}${id}/`, changes),
    forgetMemory: (id) => request("POST", `${memories}${id}/forget/`),
    restoreMemory: (id) => request("POST", `${memories}${id}/restore/`),
  };
}

async function readAll(firstPath) {
  const found = [];
  for (let path = firstPath; path; ) {
    const page = await request("GET", path);
    found.push(...page.results);
    path = findNextPath(page);
  }
  return found;
}
