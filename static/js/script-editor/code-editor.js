export const PARTS = ["library", "input", "context", "output"];

const { ace } = window;

export function namePart(part) {
  return part[0].toUpperCase() + part.slice(1);
}

/** One editor for the four texts. Each keeps its own cursor and its own undo. */
export class CodeEditor {
  #sessions = {};

  constructor({ code, tabs, hint }, onChange) {
    Object.assign(this, { tabs, hint });
    this.editor = ace.edit(code, {
      enableKeyboardAccessibility: true,
      showPrintMargin: false,
      fontSize: 13,
      readOnly: true,
    });
    for (const part of PARTS) {
      const session = ace.createEditSession("");
      session.setOptions({ useWorker: false, mode: "ace/mode/javascript", tabSize: 2, newLineMode: "unix" });
      session.on("change", () => {
        session.clearAnnotations();
        onChange();
      });
      this.#sessions[part] = session;
    }
    tabs.addEventListener("change", (event) => this.show(event.target.value));
    this.show(PARTS[0]);
    this.#followTheme();
  }

  /** Fill in the texts as they were loaded, and let them be edited. */
  open(texts) {
    for (const part of PARTS) this.#sessions[part].setValue(texts[part]);
    this.editor.setReadOnly(false);
    this.tabs.inert = false;
  }

  read(part) {
    return this.#sessions[part].getValue();
  }

  /** Replace a text, in a way that Ctrl+Z takes back. */
  write(part, text) {
    this.#sessions[part].doc.setValue(text);
  }

  show(part) {
    const tab = this.#findTab(part);
    tab.checked = true;
    this.hint.textContent = tab.dataset.hint;
    this.editor.setSession(this.#sessions[part]);
    this.editor.setOption("textInputAriaLabel", `${namePart(part)} code`);
    this.editor.textInput.setAriaLabel();
  }

  markUnsaved(parts) {
    for (const part of PARTS) this.#findTab(part).parentElement.classList.toggle("is-unsaved", parts.includes(part));
  }

  /** Mark the line of an error in the gutter. With no error, clear the marks. */
  markError(error) {
    for (const part of PARTS) {
      const isHere = error?.line && error.text_name === part;
      this.#sessions[part].setAnnotations(isHere ? [{ row: error.line - 1, text: error.message, type: "error" }] : []);
    }
  }

  goTo(part, line) {
    this.show(part);
    this.editor.gotoLine(line, 0, false);
    this.editor.container.scrollIntoView({ block: "center" });
    this.editor.focus();
  }

  #findTab(part) {
    return this.tabs.querySelector(`[value="${part}"]`);
  }

  #followTheme() {
    const page = document.documentElement;
    const apply = () => this.editor.setTheme(`ace/theme/github_${page.classList.contains("dark") ? "dark" : "light_default"}`);
    new MutationObserver(apply).observe(page, { attributeFilter: ["class"] });
    apply();
  }
}
