import { findNextPath, request } from "../http.js";

const TURNS_PER_PAGE = 50;
const MEMORIES_PER_PAGE = 30;
const ANSWER_AT_ONCE = { Prefer: "respond-async" };

/** Return every call that the play page makes about one adventure. */
export function createApi(adventureId) {
  const adventure = `/api/v1/adventures/${adventureId}/`;
  const game = `/api/game/v1/adventures/${adventureId}/`;
  const cards = "/api/v1/cards/";
  const memories = "/api/v1/memories/";
  const summaries = "/api/v1/summaries/";
  const ask = (query) => new URLSearchParams({ adventure: adventureId, ...query });
  const newestTurns = `${adventure}turns/?order=newest&limit=${TURNS_PER_PAGE}`;

  return {
    readAdventure: () => request("GET", adventure),
    changeAdventure: (changes) => request("PATCH", adventure, changes),
    readStatus: () => request("GET", `${adventure}conversation/`),

    /** Return one page of turns in story order, and the path of the page before it. */
    async readTurns(path = newestTurns) {
      const page = await request("GET", path);
      return { turns: page.results.toReversed(), olderPath: findNextPath(page) };
    },
    readTurn: (id) => request("GET", `${adventure}turns/${id}/`),
    editTurn: (id, changes) => request("PATCH", `${adventure}turns/${id}/`, changes),
    eraseTurn: (id) => request("DELETE", `${adventure}turns/${id}/`),
    readContext: (id) => request("GET", `${adventure}turns/${id}/context/`),

    act: (action) => request("POST", `${game}actions`, action, ANSWER_AT_ONCE),
    retry: () => request("POST", `${game}retry`, {}, ANSWER_AT_ONCE),
    stop: () => request("POST", `${game}stop`, {}),
    undo: () => request("POST", `${game}undo`, {}),
    redo: () => request("POST", `${game}redo`, {}),
    choose: (id) => request("POST", `${game}choose`, { turn_id: id }),
    fork: (id) => request("POST", `${game}fork`, { turn_id: id }),

    async readCards() {
      const found = [];
      for (let path = `${cards}?adventure=${adventureId}`; path; ) {
        const page = await request("GET", path);
        found.push(...page.results);
        path = findNextPath(page);
      }
      return found;
    },
    addCard: (card) => request("POST", cards, { ...card, adventure: adventureId }),
    changeCard: (id, changes) => request("PATCH", `${cards}${id}/`, changes),
    deleteCard: (id) => request("DELETE", `${cards}${id}/`),

    readUpkeep: () => request("GET", `${game}upkeep`),
    /** Return what a block of the summary tree holds, or with none the top of the tree. */
    readSummaries: (block) =>
      request("GET", `${summaries}tree/?${ask(block && { level: block.level, start: block.start })}`),
    changeSummary: (id, changes) => request("PATCH", `${summaries}${id}/`, changes),
    discardSummary: (id) => request("DELETE", `${summaries}${id}/`),

    /** Return the first `pages` pages of the memories that match: the newest first, or the best. */
    async readMemories(query, pages) {
      const found = [];
      let path = `${memories}?${ask({ order: "newest", limit: MEMORIES_PER_PAGE, ...query })}`;
      for (let read = 0; path && read < pages; read++) {
        const page = await request("GET", path);
        found.push(...page.results);
        path = findNextPath(page);
      }
      return { memories: found, hasMore: path !== null };
    },
    changeMemory: (id, changes) => request("PATCH", `${memories}${id}/`, changes),
    forgetMemory: (id) => request("POST", `${memories}${id}/forget/`),
    restoreMemory: (id) => request("POST", `${memories}${id}/restore/`),
  };
}
