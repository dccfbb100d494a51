import { findNextPath, request } from "../http.js";

const TURNS_PER_PAGE = 50;
const ANSWER_AT_ONCE = { Prefer: "respond-async" };

/** Return every call that the play page makes about one adventure. */
export function createApi(adventureId) {
  const adventure = `/api/v1/adventures/${adventureId}/`;
  const game = `/api/game/v1/adventures/${adventureId}/`;
  const cards = "/api/v1/cards/";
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
  };
}
