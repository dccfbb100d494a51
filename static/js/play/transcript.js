import { SceneBreak } from "./scene-break.js";
import { TurnView } from "./turn-view.js";

const LOAD_AHEAD_PX = 600;
const ARROW_STEPS = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" };

/** Shows a conversation's turns, redrawing only those that changed. */
export class Transcript {
  #views = new Map();
  #chosen = null;
  #list;
  #conversation;
  #commands;
  #scene;
  #party;

  constructor({ turns: list, older, viewport }, { conversation, scroller, commands, scene, party }) {
    this.#list = list;
    this.#conversation = conversation;
    this.#commands = commands;
    this.#scene = scene;
    this.#party = party;

    const redraw = () =>
      scroller.holdPlace([...list.children], () => {
        older.hidden = !conversation.hasOlder;
        this.#draw();
      });
    conversation.addEventListener("change", redraw);
    scene.addEventListener("change", redraw);
    party.addEventListener("roster", redraw);

    older.addEventListener("click", () => conversation.loadOlder());
    new IntersectionObserver((entries) => entries.at(-1).isIntersecting && older.click(), {
      root: viewport,
      rootMargin: `${LOAD_AHEAD_PX}px`,
    }).observe(older);

    list.addEventListener("focusin", ({ target }) => this.#chooseTabStop(target));
    list.addEventListener("keydown", (event) => this.#step(event));
  }

  #draw() {
    const { turns } = this.#conversation;
    const ids = new Set(turns.map((turn) => turn.id));
    const hadFocus = this.#list.contains(document.activeElement);
    for (const [id, view] of this.#views) {
      // An open editor holds the player's words, so it outlives its turn.
      if (ids.has(id) || view.isEditing) continue;
      view.element.remove();
      this.#views.delete(id);
    }

    let previous = null;
    for (const turn of turns) {
      if (!this.#views.has(turn.id)) {
        const added = turn.mode === "scene" ? new SceneBreak() : new TurnView(this.#commands);
        this.#views.set(turn.id, added);
        if (previous) previous.after(added.element);
        else this.#list.prepend(added.element);
      }
      const view = this.#views.get(turn.id);
      const isChat = this.#list.closest("[data-chat]") !== null;
      view.show(turn, { character: this.#scene.find(turn.npc), isShared: this.#party.isShared, isChat });
      previous = view.element;
    }

    if (this.#list.contains(document.activeElement)) return;
    this.#chooseTabStop(previous);
    if (hadFocus) previous?.focus({ preventScroll: true });
  }

  // However long the story, Tab visits one turn; the arrow keys reach the others.
  #chooseTabStop(target) {
    this.#chosen?.setTabStop(false);
    this.#chosen = [...this.#views.values()].find((view) => view.element.contains(target));
    this.#chosen?.setTabStop(true);
  }

  #step(event) {
    if (event.target.parentElement !== this.#list) return;
    const neighbour = event.target[ARROW_STEPS[event.key]];
    if (!neighbour) return;
    event.preventDefault();
    neighbour.focus({ preventScroll: true });
    neighbour.scrollIntoView({ block: "nearest" });
  }
}
