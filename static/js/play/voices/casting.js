import { gettext } from "../../i18n.js";

// Who speaks with which of the browser's voices. Voices differ by device, so choices stay on it.

const STORAGE_PREFIX = "hearsay:voice:";
// These tell characters apart where a language has only one voice.
const PITCHES = [0.8, 0.9, 1.1, 1.2];
const HASH_BASE = 31;
const HASH_LIMIT = 65_521;

export const NARRATOR = { slug: "narrator", name: "Narrator", label: gettext("Narrator") };

export function readChoice({ name }) {
  return localStorage.getItem(STORAGE_PREFIX + name) ?? "";
}

/** Remember a speaker's voice, by name so that it holds in every adventure. "" is the default. */
export function saveChoice({ name }, voiceURI) {
  localStorage.setItem(STORAGE_PREFIX + name, voiceURI);
}

/** Return the language that most of the turns are in. */
export function findLanguage(turns) {
  const counts = new Map();
  for (const { language } of turns) if (language) counts.set(language, (counts.get(language) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? document.documentElement.lang;
}

export function speaksLanguage(voice, language) {
  return voice.lang.split(/[-_]/)[0] === language.split("-")[0];
}

/** Return the voice that the player chose for a speaker, or else one that follows from the name. */
export function castVoice(speaker, language) {
  const all = speechSynthesis.getVoices();
  const chosen = all.find(({ voiceURI }) => voiceURI === readChoice(speaker));
  if (chosen) return { voice: chosen, lang: chosen.lang, pitch: 1 };

  const fitting = all.filter((voice) => speaksLanguage(voice, language));
  // Any other voice sends the words to the browser's maker.
  const local = fitting.filter((voice) => voice.localService);
  const voices = (local.length ? local : fitting).sort(
    (a, b) => b.default - a.default || a.voiceURI.localeCompare(b.voiceURI),
  );
  const isNarrator = speaker === NARRATOR;
  const seed = [...speaker.name].reduce((sum, letter) => (sum * HASH_BASE + letter.codePointAt(0)) % HASH_LIMIT, 0);
  const voice = voices[isNarrator ? 0 : Math.floor(seed / PITCHES.length) % voices.length] ?? null;
  return { voice, lang: voice?.lang ?? language, pitch: isNarrator ? 1 : PITCHES[seed % PITCHES.length] };
}
