import { build, findParts } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { runCopyField } from "./copy-field.js";
import { reportIn } from "./outcome.js";

/** Run "Link a game or bot". Returns a function that reads the links again, if they are in sight. */
export function runLinks(section, { api }) {
  const { links, makeCode, code } = findParts(section);
  const attempt = reportIn(section);
  const showCode = runCopyField(code);

  async function read() {
    const linked = (await api.readLinks()).links;
    // A code works once, so a new link means that the one on show is spent.
    if (linked.length > links.children.length) showCode(null);
    links.replaceChildren(...linked.map(({ player_id }) => buildRow(player_id)));
  }

  function buildRow(id) {
    const button = build("button", { type: "button", className: "quiet restore", ariaLabel: gettext("Unlink %(id)s", { id }) }, gettext("Unlink"));
    button.addEventListener("click", () => unlink(id));
    return build("li", { className: "spread" }, build("bdi", {}, id), button);
  }

  async function unlink(id) {
    const confirmed = await confirmAction({
      question: gettext("Unlink %(id)s?", { id }),
      detail: gettext("What the characters have learned so far stays with your account."),
      verb: gettext("Unlink"),
    });
    if (!confirmed) return;
    attempt(async () => {
      const { detail } = await api.unlink(id);
      await read();
      makeCode.focus();
      return detail;
    });
  }

  const refresh = () => section.open && section.checkVisibility() && attempt(read);
  makeCode.addEventListener("click", () =>
    attempt(async () => {
      await read();
      const made = await api.makeLinkCode();
      showCode(made.code, made.expires_at);
    }),
  );
  section.addEventListener("toggle", refresh);
  // The code is used in another window.
  window.addEventListener("focus", refresh);
  return refresh;
}
