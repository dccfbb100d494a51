// Gives a script AI Dungeon's globals. `worker.py` calls this once, in a new engine, and asks the
// function that it returns for the result, or only the log, once the script has run. A script can
// replace anything that is called here, so `runner.py` checks whatever comes back.
(given) => {
  const CARD_FIELDS = ["keys", "entry", "type", "title", "description"];
  const { stringify } = JSON;
  const { limits } = given;
  const lines = [];
  const proposals = [];
  const originals = new Map(given.cards.map((card) => [card.id, { ...card }]));
  let newCards = 0;
  let usedWithheldText = false;

  const show = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return stringify(value);
    } catch {
      return String(value);
    }
  };

  const log = (...values) => {
    if (lines.length < limits.logLines) {
      lines.push(values.map(show).join(" ").slice(0, limits.logLineCharacters));
    }
  };

  // Marsaglia's xorshift128.
  let [x, y, z, w] = given.seed;
  Math.random = () => {
    const t = x ^ (x << 11);
    [x, y, z] = [y, z, w];
    w = w ^ (w >>> 19) ^ t ^ (t >>> 8);
    return (w >>> 0) / 2 ** 32;
  };

  const makeCardId = () => String(given.firstCardId + newCards++);

  const requireCard = (index) => {
    const card = globalThis.storyCards[index];
    if (!card) throw new Error(`There is no story card at index ${index}.`);
    return card;
  };

  const addStoryCard = (keys, entry, type, title, description, options) => {
    const cards = globalThis.storyCards;
    if (keys && cards.some((card) => card?.keys === keys)) return false;
    const card = {
      id: makeCardId(),
      keys: keys ?? "",
      entry: entry ?? "",
      type: type ?? "Custom",
      title: title ?? keys ?? "",
      description: description ?? "",
    };
    const count = cards.push(card);
    return options?.returnCard ? card : count;
  };

  const updateStoryCard = (index, ...values) => {
    const card = requireCard(index);
    for (const [place, name] of CARD_FIELDS.entries()) card[name] = values[place] ?? card[name];
  };

  const removeStoryCard = (index) => {
    requireCard(index);
    globalThis.storyCards.splice(index, 1);
  };

  const refuse = () => {
    usedWithheldText = true;
    throw new Error("The text is withheld.");
  };

  const console = { log, info: log, warn: log, error: log, debug: log };

  Object.assign(globalThis, {
    text: given.text ?? new Proxy({}, { get: refuse, has: refuse, ownKeys: refuse }),
    stop: false,
    state: given.state,
    history: given.history.map((turn) => ({ ...turn, rawText: turn.text })),
    storyCards: given.cards,
    worldInfo: given.cards,
    worldEntries: given.cards,
    info: given.info,
    addStoryCard,
    updateStoryCard,
    removeStoryCard,
    addWorldEntry: addStoryCard,
    updateWorldEntry: updateStoryCard,
    removeWorldEntry: removeStoryCard,
    log,
    console,
    sandboxConsole: console,
    hearsay: { ...given.hearsay, propose: (changes) => void proposals.push(changes) },
  });

  // A card that is as it was is given by its id alone.
  const listCards = () => {
    const seen = new Set();
    return globalThis.storyCards.filter(Boolean).map((card) => {
      let id = String(card.id ?? "");
      if (!/^[\w.-]{1,40}$/.test(id) || seen.has(id)) id = makeCardId();
      seen.add(id);
      const original = originals.get(id);
      if (original && CARD_FIELDS.every((name) => card[name] === original[name])) return id;
      const fields = CARD_FIELDS.map((name) => [name, String(card[name] ?? "")]);
      return { id, ...Object.fromEntries(fields) };
    });
  };

  const finish = (result) => {
    const isGiven = result && typeof result === "object" && ("text" in result || "stop" in result);
    const { text = globalThis.text, stop } = isGiven ? result : globalThis;
    const written = String(text ?? "");
    if (usedWithheldText) refuse();
    return stringify({
      text: written,
      stop: stop === true,
      state: globalThis.state,
      cards: listCards(),
      proposals,
      log: lines,
    });
  };

  return (step, last) => (step === "finish" ? finish(last) : stringify(lines));
};
