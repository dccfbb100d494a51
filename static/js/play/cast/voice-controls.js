import { onPress, setAvailable } from "../../dom.js";

/** Run the buttons of a character's page that call on them and mute them. Returns their redraw. */
export function runVoiceControls({ voice, callOn, mute, unmute, mutedNote }, slug, context) {
  const { api, scene, conversation } = context;
  onPress(callOn, () => context.callOn(slug));
  onPress(mute, () => context.mute(slug, true));
  onPress(unmute, () => context.mute(slug, false));

  return () => {
    const isMuted = conversation.isMuted(slug);
    const hadFocus = [mute, unmute].includes(document.activeElement);
    voice.hidden = Boolean(api.npc) || !scene.listeners.some((each) => each.slug === slug);
    mute.hidden = isMuted;
    unmute.hidden = !isMuted;
    mutedNote.hidden = voice.hidden || !isMuted;
    if (hadFocus) (isMuted ? unmute : mute).focus();
    setAvailable(callOn, conversation.isIdle);
  };
}
