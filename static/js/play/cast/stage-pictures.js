import { build } from "../../dom.js";

/** Show the place's backdrop behind the story, and the last speaker's sprite beside it. */
export function showStagePictures({ backdrop, figure }, { conversation, scene, npc }) {
  function draw() {
    showPicture(backdrop, (scene.find(npc) ?? scene).backdrop);
    const speakers = npc ? [npc] : scene.listeners.map(({ slug }) => slug);
    showPicture(figure, findLastLine(conversation, speakers)?.sprite);
  }
  conversation.addEventListener("change", draw);
  scene.addEventListener("change", draw);
}

/** Return the newest reply by any of these characters. */
export function findLastLine({ turns }, slugs) {
  return turns.findLast(({ mode, npc }) => mode === "reply" && slugs.includes(npc));
}

function showPicture(frame, path) {
  if (!path) return frame.replaceChildren();
  const image = frame.firstChild ?? frame.appendChild(build("img", { alt: "" }));
  if (image.getAttribute("src") !== path) image.src = path;
}
