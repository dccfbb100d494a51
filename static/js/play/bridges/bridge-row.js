import { cloneTemplate, findParts, showText } from "../../dom.js";
import { request } from "../../http.js";
import { gettext, language, translateMessage } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { Rows } from "../journal/rows.js";
import { runCopyField } from "../party/copy-field.js";
import { reportIn } from "../party/outcome.js";
import { ChatRow } from "./chat-row.js";

export const BRIDGES = "/api/v1/bridges/";

const NAMES = { telegram: "Telegram", onebot: "QQ", discord: "Discord" };
// View channels, read their history, and send messages there and in threads.
const DISCORD_PERMISSIONS = 274877975552;
const moment = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });

/** One bot: how it is doing, the chats that have written to it, and its switches. */
export class BridgeRow {
  element = cloneTemplate("bridge-template");
  #parts = findParts(this.element);
  #showAddress = runCopyField(this.#parts.address);
  #showToken = runCopyField(this.#parts.ownToken);
  #tokens;
  #chats;
  #bridge;

  constructor(id, { api, tokens, refresh }) {
    const { chats, open, pause, resume, renew, tokenForm, remove, makeCode, code } = this.#parts;
    const path = `${BRIDGES}${id}/`;
    const report = reportIn(this.element);
    const attempt = (call) =>
      report(async () => {
        await call().finally(refresh);
        // The button that was pressed may be hidden now.
        if (!document.activeElement.checkVisibility() || document.activeElement === document.body) this.element.focus();
      });
    const change = (changes) => attempt(() => request("PATCH", path, changes));
    const showCode = runCopyField(code);
    this.#tokens = tokens;
    this.#chats = new Rows(chats, (chat) => {
      return new ChatRow((status) => attempt(() => request("PATCH", `${path}chats/${chat}/`, { status })));
    });

    open.addEventListener("change", () => change({ open: open.checked }));
    pause.addEventListener("click", () => change({ enabled: false }));
    resume.addEventListener("click", () => change({ enabled: true }));
    renew.addEventListener("click", () =>
      attempt(async () => tokens.set(id, (await request("POST", `${path}renew-token/`)).token)),
    );
    tokenForm.addEventListener("submit", async (event) => {
      event.preventDefault();
      await change({ token: tokenForm.elements.token.value });
      tokenForm.reset();
    });
    makeCode.addEventListener("click", () =>
      report(async () => {
        const made = await api.makeLinkCode();
        showCode(made.code, made.expires_at);
      }),
    );
    remove.addEventListener("click", async () => {
      const confirmed = await confirmAction({
        question: gettext("Remove this bot?"),
        detail: gettext("It stops answering. What the character has learned there stays."),
        verb: gettext("Remove"),
      });
      if (confirmed) attempt(() => request("DELETE", path));
    });
  }

  show(bridge) {
    const parts = this.#parts;
    const { id, service, state, path, account_name, chats } = bridge;
    if (path && !this.#bridge) this.#showAddress(`${location.origin.replace(/^http/, "ws")}${path}`);
    this.#bridge = bridge;
    if (this.#tokens.get(id)) {
      this.#showToken(this.#tokens.get(id));
      showText(findParts(parts.ownToken).expiry, gettext("The token is shown only now."));
    } else if (state === "connected") {
      this.#showToken(null);
    }
    this.#tokens.delete(id);

    this.element.dataset.state = state;
    showText(parts.title, [NAMES[service] ?? service, account_name].filter(Boolean).join(" · "));
    showText(parts.state, describeState(bridge));
    showText(parts.lastError, describeError(bridge));
    parts.lastError.className = state === "connected" ? "hint" : "message error";
    parts.dialIn.hidden = !path || (state === "connected" && chats.length > 0);
    parts.tokenForm.hidden = Boolean(path) || state !== "revoked";
    parts.renew.hidden = !path;
    parts.pause.hidden = state === "paused" || state === "revoked";
    parts.resume.hidden = !parts.pause.hidden;
    parts.open.checked = bridge.open;

    parts.whenKnown.hidden = !bridge.account_id && !chats.length;
    parts.telegram.hidden = service !== "telegram";
    parts.telegram.href = `https://t.me/${encodeURIComponent(account_name.replace("@", ""))}`;
    parts.discord.hidden = service !== "discord";
    const invitation = { client_id: bridge.account_id, scope: "bot", permissions: DISCORD_PERMISSIONS };
    parts.discord.href = `https://discord.com/oauth2/authorize?${new URLSearchParams(invitation)}`;
    this.#chats.show(chats.map((chat) => ({ ...chat, isOpen: bridge.open })));
  }
}

function describeState({ state, path }) {
  return {
    connecting: path ? gettext("Waiting for QQ") : gettext("Connecting…"),
    connected: gettext("Connected"),
    retrying: gettext("Trying again…"),
    revoked: gettext("Stopped"),
    paused: gettext("Paused"),
  }[state];
}

function describeError({ last_error, last_error_at }) {
  if (!last_error) return "";
  const values = { time: moment.format(new Date(last_error_at)), error: translateMessage(last_error) };
  return gettext("Last error, %(time)s: %(error)s", values);
}
