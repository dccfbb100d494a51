import { formatPercent, gettext, ngettext } from "../../i18n.js";

const STANCES = {
  believed: gettext("Believes it"),
  doubted: gettext("Doubts it"),
  disbelieved: gettext("Rejects it"),
  outdated: gettext("Old news"),
};

export function describeStance({ stance, confidence }) {
  const isWeighed = stance === "believed" || stance === "doubted";
  return STANCES[stance] + (isWeighed ? `, ${formatPercent(confidence)}` : "");
}

/** Say how and when a character came by the news. */
export function describeHow(hearer, news) {
  const { npc, origin, heard_from, chain, turn } = hearer;
  const values = { teller: chain.at(-1), turn };
  if (heard_from === npc) return turn ? gettext("said it on turn %(turn)s", values) : gettext("said it");
  if (origin === "witnessed") return turn ? gettext("saw it on turn %(turn)s", values) : gettext("saw it");
  if (!heard_from && news.is_own) {
    return turn ? gettext("heard it from you on turn %(turn)s", values) : gettext("heard it from you");
  }
  return turn ? gettext("heard it from %(teller)s on turn %(turn)s", values) : gettext("heard it from %(teller)s", values);
}

export function describeReach({ hearers }) {
  const believers = hearers.filter(({ stance }) => stance === "believed").length;
  const heard = ngettext("%(count)s has heard", "%(count)s have heard", hearers.length);
  if (!believers) return gettext("%(heard)s, and none believe it", { heard });
  return ngettext("%(heard)s, and %(count)s believes it", "%(heard)s, and %(count)s believe it", believers, { heard });
}
