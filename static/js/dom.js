/** Build an element. String children become text nodes, so nothing here can parse HTML. */
export function build(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function cloneTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

/** Return the descendants of `root` that have a `data-part`, by that name. */
export function findParts(root) {
  const parts = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(parts.map((part) => [part.dataset.part, part]));
}

/** Show `text` in the element, or hide the element when there is none. */
export function showText(element, text) {
  // Writing the same text again would make a screen reader repeat it.
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  element.hidden = !text;
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is. */
export function setAvailable(button, available) {
  button.setAttribute("aria-disabled", String(!available));
}

/** Call `handle` on a click, unless the button is unavailable. */
export function onPress(button, handle) {
  button.addEventListener("click", () => {
    if (button.getAttribute("aria-disabled") !== "true") handle();
  });
}

// Safari ends a composition before the key event that ended it, and marks that event this way.
const IME_KEY_CODE = 229;

/** Tell whether a key belongs to an input method that is still choosing characters. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === IME_KEY_CODE;
}

export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
