const STANCES = {
  believed: "Believes it",
  doubted: "Doubts it",
  disbelieved: "Rejects it",
  outdated: "Old news",
};

export function describeStance({ stance, confidence }) {
  const isWeighed = stance === "believed" || stance === "doubted";
  return STANCES[stance] + (isWeighed ? `, ${Math.round(confidence * 100)}%` : "");
}

/** Say how and when a character came by the news. */
export function describeHow(hearer, news) {
  const { npc, origin, heard_from, chain, turn } = hearer;
  let how = `heard it from ${chain.at(-1)}`;
  if (heard_from === npc) how = "said it";
  else if (origin === "witnessed") how = "saw it";
  else if (!heard_from && news.is_own) how = "heard it from you";
  return turn ? `${how} on turn ${turn}` : how;
}

export function describeReach({ hearers }) {
  const believers = hearers.filter(({ stance }) => stance === "believed").length;
  const heard = `${hearers.length} ${hearers.length === 1 ? "has" : "have"} heard`;
  return `${heard}, and ${believers || "none"} believe${believers === 1 ? "s" : ""} it`;
}
