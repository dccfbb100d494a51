import { findParts } from "../dom.js";
import { startChat } from "./chat.js";
import { startCheck } from "./check.js";
import { startDraft } from "./draft.js";
import { startNetwork } from "./network.js";
import { startStateEditor } from "./state-editor.js";
import { startTester } from "./tester.js";
import { startTokens } from "./tokens.js";

const TOOLS = {
  chat: startChat,
  check: startCheck,
  draft: startDraft,
  network: startNetwork,
  tester: startTester,
  tokens: startTokens,
};

for (const root of document.querySelectorAll("[data-tool]")) {
  TOOLS[root.dataset.tool](findParts(root), root.dataset);
}
const state = document.querySelector("textarea[name=state]");
if (state) startStateEditor(state);
