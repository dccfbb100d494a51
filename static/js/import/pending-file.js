import { cloneTemplate, findParts, showText } from "../dom.js";
import { RequestFailed, request } from "../http.js";
import { gettext } from "../i18n.js";
import { buildOutcome } from "./outcome.js";

const UPLOAD_TIMEOUT_MS = 30 * 60_000;

let filesSeen = 0;

/** A chosen file, or the files of one script. It stays in the browser between its preview and its import. */
export class PendingFile {
  /** Whether its preview found anything to import, and that has not been done yet. */
  isReady = false;
  isStored = false;

  constructor(files, url) {
    const name = files.map((file) => file.name).join(", ");
    Object.assign(this, { files, name, url, element: cloneTemplate("import-file") });
    this.parts = findParts(this.element);
    filesSeen += 1;
    for (const radio of this.parts.repeat.elements) radio.name = `repeat-${filesSeen}`;
    showText(this.parts.status, gettext("Waiting to read %(file)s…", { file: name }));
  }

  async preview(world) {
    // Naming a choice spares the warnings that ask for one. The page asks below.
    const outcomes = await this.#send(gettext("Reading %(file)s…", { file: this.name }), { world, dry_run: true, repeat: "update" });
    const { repeat, earlier, model, cost } = this.parts;
    this.isReady = outcomes.length > 0;
    const worlds = new Set(outcomes.filter((each) => each.can_update).map((each) => each.earlier));
    repeat.hidden = worlds.size === 0;
    earlier.textContent = gettext("Already imported into %(worlds)s", { worlds: [...worlds].join(", ") });
    const tokens = outcomes.reduce((sum, outcome) => sum + outcome.estimated_tokens, 0);
    model.hidden = tokens === 0;
    cost.textContent = gettext("Let the model write summaries, for about %(tokens)s tokens", { tokens });
  }

  async store(world) {
    const { repeat, model, useModel } = this.parts;
    const choices = { world, use_model: useModel.checked };
    if (!repeat.hidden) choices.repeat = repeat.querySelector(":checked").value;
    this.isStored = (await this.#send(gettext("Importing %(file)s…", { file: this.name }), choices)).length > 0;
    if (this.isStored) {
      this.isReady = false;
      repeat.hidden = model.hidden = true;
    }
  }

  /** Show the server's answer, and return its outcomes: none if the file was refused. */
  async #send(doing, choices) {
    const { status, outcomes } = this.parts;
    const form = new FormData();
    for (const file of this.files) form.append("file", file);
    for (const [name, value] of Object.entries(choices)) form.append(name, value);
    showText(status, doing);
    try {
      const { files } = await request("POST", this.url, form, {}, UPLOAD_TIMEOUT_MS);
      const stored = !choices.dry_run;
      outcomes.replaceChildren(...files.map((outcome) => buildOutcome(outcome, { stored })));
      return files;
    } catch (error) {
      if (!(error instanceof RequestFailed)) throw error;
      const cause = error.message.replace(`${this.name}: `, "");
      outcomes.replaceChildren(buildOutcome({ file: this.name, error: cause }));
      return [];
    } finally {
      showText(status, "");
    }
  }
}
