import { findParts } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { Rows } from "../journal/rows.js";
import { runCopyField } from "./copy-field.js";
import { MemberRow } from "./member-row.js";
import { reportIn } from "./outcome.js";

/** Run the list of players, and the owner's invitations. */
export function runMembers(section, { api, party }) {
  const { members, invite, revoke, invitation } = findParts(section);
  const attempt = reportIn(section);
  const showLink = runCopyField(invitation);
  const rows = new Rows(members, () => new MemberRow((member) => (member.is_you ? leave : remove)(member)));

  async function leave({ id }) {
    const confirmed = await confirmAction({
      question: gettext("Leave this adventure?"),
      detail: gettext("Your turns stay in the story. You will need an invitation to come back."),
      verb: gettext("Leave"),
    });
    if (confirmed) attempt(() => api.removeMember(id).then(() => location.assign("/")));
  }

  async function remove({ id, name }) {
    const confirmed = await confirmAction({
      question: gettext("Remove %(name)s?", { name }),
      detail: gettext("Their turns stay in the story. Every invitation link stops working too."),
      verb: gettext("Remove"),
    });
    if (!confirmed) return;
    attempt(async () => {
      await api.removeMember(id);
      showLink(null);
      await party.refresh();
      invite.focus();
      return gettext("%(name)s was removed.", { name });
    });
  }

  invite.addEventListener("click", () =>
    attempt(async () => {
      const { url, expires_at } = await api.invite();
      // Behind a proxy, the server may not know its own origin.
      showLink(location.origin + new URL(url).pathname, expires_at);
    }),
  );
  revoke.addEventListener("click", () =>
    attempt(async () => {
      await api.revokeInvitations();
      showLink(null);
      return gettext("No link works any more. Those who have joined stay.");
    }),
  );
  party.addEventListener("change", () => {
    const { you, others } = party;
    if (!you) return;
    rows.show([
      { ...you, state: "here", isRemovable: !you.is_owner },
      ...others.map((member) => ({ ...member, isRemovable: you.is_owner })),
    ]);
  });
}
