// The play page's wiring: one conversation, the views of it, and the socket that keeps it fresh.

import { findParts } from "../dom.js";
import { formatTokens, gettext } from "../i18n.js";
import { Adventure } from "./adventure.js";
import { announceReplies } from "./announcer.js";
import { createApi } from "./api.js";
import { showSceneBar } from "./cast/scene-bar.js";
import { showStagePictures } from "./cast/stage-pictures.js";
import { offerStrangers } from "./cast/strangers.js";
import { runTalkForm } from "./cast/talk-form.js";
import { createCommands } from "./commands.js";
import { runComposer } from "./composer.js";
import { runControls } from "./controls.js";
import { Conversation } from "./conversation.js";
import { Draft } from "./draft.js";
import { watchModel } from "./model-status.js";
import { Notices } from "./notices.js";
import { CardsView } from "./panels/cards.js";
import { CastView } from "./panels/cast.js";
import { InspectorView } from "./panels/inspector.js";
import { JournalView } from "./panels/journal.js";
import { showKeptCards } from "./panels/kept-cards.js";
import { showScriptCards } from "./panels/script-cards.js";
import { PlayersView } from "./panels/players.js";
import { RumorsView } from "./panels/rumors.js";
import { SettingsView } from "./panels/settings.js";
import { VoicesView } from "./panels/voices.js";
import { showCompany } from "./party/company.js";
import { Party } from "./party/party.js";
import { reportPresence, showMusing } from "./presence.js";
import { Scene } from "./scene.js";
import { Scroller } from "./scroller.js";
import { SheetView } from "./sheet.js";
import { listenForShortcuts } from "./shortcuts.js";
import { SidePanel } from "./side-panel.js";
import { keepConnected } from "./socket.js";
import { runSteering } from "./steering/menu.js";
import { showStoryEnd } from "./story-end.js";
import { Transcript } from "./transcript.js";
import { Reader } from "./voices/reader.js";

const DELETED = gettext("This adventure was deleted.");
const REMOVED = gettext("You are no longer in this adventure. Its owner may have removed you, or deleted it.");

const page = document.getElementById("play");
const parts = findParts(page);
const { adventureId, npc, group } = page.dataset;
const isOwner = !("guest" in page.dataset);

const api = createApi(adventureId, { npc, group });
const adventure = new Adventure(api);
const conversation = new Conversation(api);
const scene = new Scene(api);
const party = new Party(api);
const scroller = new Scroller(parts.viewport, parts.jump);
const notices = new Notices(parts.notices);
const reader = new Reader(page, parts, conversation);
const rumorsPane = document.getElementById("rumors-panel");
const panel = new SidePanel(parts, {
  cast: new CastView(document.getElementById("cast-panel"), {
    api,
    scene,
    conversation,
    goTo(place) {
      panel.uncover();
      commands.goTo(place);
    },
    callOn(slug) {
      panel.uncover();
      commands.callOn(slug);
    },
    mute: (slug, muted) => commands.mute(slug, muted),
    address(mode, slug) {
      panel.uncover();
      turnComposer(mode, slug);
    },
  }),
  players: new PlayersView(document.getElementById("players-panel"), { api, party, scene }),
  rumors: rumorsPane && new RumorsView(rumorsPane, { api, scene, conversation }),
  sheet: new SheetView(document.getElementById("sheet-panel"), { adventureId, conversation }),
  journal: new JournalView(document.getElementById("journal-panel"), { api, conversation }),
  cards: isOwner && new CardsView(document.getElementById("cards-panel"), { api, scene }),
  settings: isOwner && new SettingsView(document.getElementById("settings-panel"), adventure),
  voices: new VoicesView(document.getElementById("voices-panel"), { reader, scene }),
  context: new InspectorView(document.getElementById("context-panel"), { api, conversation }),
});
const commands = {
  ...createCommands({ api, conversation, scroller, errorLine: parts.commandError }),
  listen: (turn) => reader.read(turn),
  inspect: (turn) => panel.open("context", turn),
};

// In this order a stored reply is added before its live copy goes, so the page doesn't jump.
new Transcript(parts, { conversation, scroller, commands, scene, party });
showStoryEnd(parts, { conversation, scene, npc });
showStagePictures(parts, { conversation, scene, npc });
showSceneBar(parts, { scene, conversation, commands, npc, openCast: (slug) => panel.open("cast", slug) });
runTalkForm(document.getElementById("talk-form"), {
  api,
  scene,
  conversation,
  onTalk(slug, talk) {
    panel.uncover();
    commands.talk(slug, talk);
  },
});
if (isOwner) {
  const onMade = (slug) => scene.refresh().then(() => panel.open("cast", slug));
  offerStrangers(document.getElementById("strangers"), { api, conversation, onMade });
  showScriptCards(document.getElementById("script-cards"), { api, conversation });
  showKeptCards(document.getElementById("kept-cards"), { api, scene, conversation });
}
showCompany(parts, { party, conversation, openPlayers: () => panel.open("players") });
announceReplies(parts.announcer, conversation);
runControls(parts, { conversation, commands });
const draft = new Draft([adventureId, npc, group].filter(Boolean).join(":"));
if (group) draft.mode = "say";
const turnComposer = runComposer(parts, { draft, commands, scene });
runSteering(parts, { api, conversation, commands, draft, turnComposer });
listenForShortcuts();
watchModel(parts, { api, adventure, conversation });

parts.tokensUsed.addEventListener("click", () => panel.open("settings"));
adventure.addEventListener("change", showAdventure);
conversation.addEventListener("change", () => {
  // The model's notice can change during a download, so it is read with each poll of a wait too.
  const mayHaveChanged = conversation.isIdle || conversation.live?.waiting;
  // A failure here needs no message of its own: the story's load error already shows.
  if (mayHaveChanged && !conversation.loadError) adventure.refresh().catch(() => {});
});
conversation.addEventListener("change", () => conversation.loadError || scene.refresh());
if (!api.isChat) conversation.addEventListener("change", beginIfNew);
if (group) party.addEventListener("roster", followGroup);

conversation.refresh();
party.refresh();
const handlers = {
  cast: () => scene.refresh(),
  members: () => party.refresh(),
  groups: () => party.refresh(),
  presence: (event) => party.hear(event),
  musing: showMusing(parts, conversation),
  loaded: () => location.reload(),
  stale() {
    conversation.reload();
    party.refresh();
  },
};
const send = keepConnected(`/ws/adventures/${adventureId}/`, {
  onEvent: (event) => (handlers[event.type] ?? conversation.receive.bind(conversation))(event),
  onOpen() {
    parts.offline.hidden = true;
    conversation.reload();
    party.refresh();
    reportHere();
  },
  onDrop: () => (parts.offline.hidden = false),
  async onRefused() {
    await conversation.refresh();
    // Someone who was only signed out is told that instead.
    if (conversation.loadError?.status === 404) shutOut(isOwner ? DELETED : REMOVED);
  },
});
const reportHere = reportPresence(parts, { conversation, send });

function showAdventure() {
  const { name, usage } = adventure.details;
  parts.name.textContent = name;
  document.title = `${name} · Hearsay`;
  parts.tokensUsed.textContent = formatTokens(usage.input_tokens + usage.output_tokens);
  parts.tokensUsed.hidden = !isOwner;
  notices.show(conversation.warnings);
}

function followGroup() {
  if (party.loadError) return;
  const shown = party.groups.find(({ id }) => id === group);
  if (shown) scene.showGroup(shown);
  else shutOut(gettext("You have left this group chat."));
}

function shutOut(why) {
  parts.shutOutText.textContent = why;
  parts.shutOut.hidden = false;
}

/** Show a new adventure from its first word, or have the narrator answer its premise. */
function beginIfNew() {
  const { status, turns, isIdle } = conversation;
  if (!status) return;
  conversation.removeEventListener("change", beginIfNew);
  const isNew = turns.length === 1 && status.head_id === turns[0].id && !status.can_redo;
  if (!isNew || !isIdle || status.failure) return;
  // A fixed request id, so that two tabs opening at once get one reply.
  if ("premise" in page.dataset) commands.carryOn("premise");
  else scroller.rewind();
}
