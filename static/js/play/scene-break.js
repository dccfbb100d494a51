import { cloneTemplate } from "../dom.js";

/** The line across a chat at which a fresh scene begins. It stands among the turns as one does. */
export class SceneBreak {
  element = cloneTemplate("scene-break-template");
  isEditing = false;

  show({ at }) {
    const time = this.element.querySelector("time");
    if (time.dateTime === at) return;
    time.dateTime = at;
    time.textContent = new Date(at).toLocaleDateString(document.documentElement.lang, { dateStyle: "medium" });
  }

  setTabStop(isStop) {
    this.element.tabIndex = isStop ? 0 : -1;
  }
}
