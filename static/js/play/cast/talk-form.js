import { setAvailable } from "../../dom.js";
import { makeRequestId } from "../draft.js";

/** Run the form that has two of those present talk to each other. It shows while there are two. */
export function runTalkForm(form, { api, scene, conversation, onTalk }) {
  const { first, second, lines, start } = form.elements;

  function draw() {
    form.hidden = api.isChat || scene.present.length < 2;
    offer(first, scene.present);
    offer(
      second,
      scene.present.filter(({ slug }) => slug !== first.value),
    );
    setAvailable(start, conversation.isIdle);
  }

  first.addEventListener("change", draw);
  scene.addEventListener("change", draw);
  conversation.addEventListener("change", draw);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!conversation.isIdle) return;
    onTalk(first.value, { to: second.value, lines: Number(lines.value), request_id: makeRequestId() });
  });
}

/** List the characters and keep the choice. An unchanged list is left alone, for it may be open. */
function offer(select, characters) {
  const listed = [...select.options].map(({ value }) => value);
  if (listed.join() === characters.map(({ slug }) => slug).join()) return;
  const chosen = select.value;
  select.replaceChildren(...characters.map(({ slug, name }) => new Option(name, slug, false, slug === chosen)));
}
