import { cloneTemplate, findParts, showText } from "../../dom.js";
import { request } from "../../http.js";
import { Rows } from "../journal/rows.js";
import { BRIDGES, BridgeRow } from "./bridge-row.js";

const POLL_MS = 2000;

/** Return the part of a character's page that takes them into chat apps. */
export function buildBridges(slug, api) {
  const section = cloneTemplate("bridges-template");
  const { bridges, another, form, formProblem, loadProblem } = findParts(section);
  const { service, token, connect } = form.elements;
  // A token that Hearsay made is in no later answer, so it is kept for its row.
  const tokens = new Map();
  const rows = new Rows(bridges, (id) => new BridgeRow(id, { api, tokens, refresh }));
  let isAdding = false;
  let timer;
  let latest = 0;

  async function refresh() {
    clearTimeout(timer);
    const mine = ++latest;
    if (!section.isConnected || !section.open) return;
    try {
      const found = section.checkVisibility() && !document.hidden && (await read());
      if (mine !== latest) return;
      if (found) draw(found);
      showText(loadProblem, "");
    } catch (error) {
      showText(loadProblem, error.message);
    }
    if (mine === latest) timer = setTimeout(refresh, POLL_MS);
  }

  async function read() {
    const { results } = await request("GET", `${BRIDGES}?adventure=${api.adventureId}`);
    const withChats = async (bridge) => {
      const page = await request("GET", `${BRIDGES}${bridge.id}/chats/?order=newest`);
      return { ...bridge, chats: page.results };
    };
    return Promise.all(results.filter(({ npcs }) => npcs.includes(slug)).map(withChats));
  }

  function draw(found) {
    rows.show(found);
    form.hidden = found.length > 0 && !isAdding;
    another.hidden = !form.hidden;
  }

  function showSteps() {
    for (const part of form.querySelectorAll("[data-for]")) {
      part.hidden = !part.dataset.for.split(" ").includes(service.value);
    }
    token.disabled = Boolean(token.closest("[data-for]").hidden);
    showText(formProblem, "");
  }

  form.addEventListener("change", ({ target }) => target.name === "service" && showSteps());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    connect.disabled = true;
    try {
      const body = { ...Object.fromEntries(new FormData(form)), adventure: api.adventureId, npcs: [slug] };
      const made = await request("POST", BRIDGES, body);
      tokens.set(made.id, made.token);
      token.value = "";
      isAdding = false;
      showText(formProblem, "");
      await refresh();
      bridges.lastElementChild?.focus();
    } catch (error) {
      showText(formProblem, error.fieldErrors?.token?.[0] ?? error.message);
    }
    connect.disabled = false;
  });
  another.addEventListener("click", () => {
    isAdding = another.hidden = true;
    form.hidden = false;
    form.querySelector(":checked").focus();
  });
  section.addEventListener("toggle", refresh);
  showSteps();
  return section;
}
