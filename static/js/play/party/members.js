import { findParts } from "../../dom.js";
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
      question: "Leave this adventure?",
      detail: "Your turns stay in the story. You will need an invitation to come back.",
      verb: "Leave",
    });
    if (confirmed) attempt(() => api.removeMember(id).then(() => location.assign("/")));
  }

  async function remove({ id, name }) {
    const confirmed = await confirmAction({
      question: `Remove ${name}?`,
      detail: "Their turns stay in the story. Every invitation link stops working too.",
      verb: "Remove",
    });
    if (!confirmed) return;
    attempt(async () => {
      await api.removeMember(id);
      showLink(null);
      await party.refresh();
      invite.focus();
      return `${name} was removed.`;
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
      return "No link works any more. Those who have joined stay.";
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
