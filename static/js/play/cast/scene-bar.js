import { onPress, setAvailable } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { Rows } from "../journal/rows.js";
import { PersonRow } from "./person-row.js";
import { findLastLine } from "./stage-pictures.js";

/** Show above the story where it is and who is there, or in a chat who is with you. */
export function showSceneBar(parts, { scene, conversation, commands, npc, openCast }) {
  const { sceneBar, place, placeName, present, newScene } = parts;
  const rows = new Rows(present, (slug) => new PersonRow(() => openCast(slug)));
  place.addEventListener("click", () => openCast(null));
  onPress(newScene, commands.startScene);
  conversation.addEventListener("change", () => {
    // Until something has been said, there is no scene to leave.
    newScene.hidden = !npc || !conversation.status?.can_undo;
    setAvailable(newScene, conversation.isIdle);
  });
  scene.addEventListener("change", () => {
    const partner = scene.find(npc);
    sceneBar.hidden = !scene.cast.length && !scene.places.length;
    placeName.textContent = npc ? gettext("In private") : scene.group?.name || scene.place || gettext("Here");
    const people = (partner ? [partner] : scene.listeners).map((each) => ({
      ...each,
      here: true,
      portrait: findLastLine(conversation, [each.slug])?.sprite ?? each.portrait,
      isMuted: conversation.isMuted(each.slug),
    }));
    rows.show(people, ({ slug }) => slug);
  });
}
