import { build } from "../dom.js";
import { askModel, findWorldPath, onSubmit } from "./api.js";

const SENT_LINES = 60;

/** The talk lives in this page alone, and goes to the server with each new line. */
export function startChat({ lines, form, clear, error }, { world, npc, traits }) {
  const path = `${findWorldPath(world)}personas/${encodeURIComponent(npc)}/test-chat/`;
  let earlier = [];

  function show(className, text) {
    lines.append(build("li", { className }, text));
    lines.scrollTop = lines.scrollHeight;
  }

  onSubmit(form, error, async ({ text: input }) => {
    const text = input.value;
    const reply = await askModel(path, { text, earlier, traits: readTraits(traits.split(" ")) });
    if (input.value === text) input.value = "";
    show("mine", text);
    for (const caught of reply.caught) show("caught", `Caught, as it ${caught.rule}: ${caught.text}`);
    show("theirs", reply.text);
    const exchange = [{ by_player: true, text }, { by_player: false, text: reply.text }];
    earlier = [...earlier, ...exchange].slice(-SENT_LINES);
  });
  clear.addEventListener("click", () => {
    earlier = [];
    lines.replaceChildren();
  });
}

function readTraits(names) {
  const typed = new FormData(document.getElementById("persona_form"));
  return Object.fromEntries([...typed].filter(([name]) => names.includes(name)));
}
