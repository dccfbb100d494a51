/** Call `load` when a part of the side panel comes into view, and as the story moves while it is. */
export function loadWhileShown(element, conversation, load) {
  let wasShown = false;
  const isShown = () => element.offsetWidth > 0;
  const loadIfShown = () => isShown() && conversation.isIdle && load();

  new ResizeObserver(() => {
    if (!wasShown) loadIfShown();
    wasShown = isShown();
  }).observe(element);
  conversation.addEventListener("change", loadIfShown);
  return loadIfShown;
}
