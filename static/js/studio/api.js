import { showText } from "../dom.js";
import { findNextPath, request } from "../http.js";

// A model on a laptop may take minutes over a whole world.
const MODEL_TIMEOUT_MS = 600_000;

export const STUDIO = "/api/v1/studio/";

export function findWorldPath(slug) {
  return `/api/v1/worlds/${encodeURIComponent(slug)}/`;
}

export function askModel(path, body) {
  return request("POST", path, body, {}, MODEL_TIMEOUT_MS);
}

export async function listAll(path) {
  const page = await request("GET", path);
  return page.next ? [...page.results, ...(await listAll(findNextPath(page)))] : page.results;
}

/** Do the work, and show in `error` why it failed, if it does. */
export async function attempt(error, work) {
  showText(error, "");
  try {
    await work();
  } catch (failure) {
    showText(error, failure.message);
  }
}

/** Handle a form's submissions one at a time. What was typed stays if one fails. */
export function onSubmit(form, error, work) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    await attempt(error, () => work(form.elements));
    form.ariaBusy = "false";
  });
}
