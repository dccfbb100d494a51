import { gettext, translateMessage } from "./i18n.js";

const REQUEST_TIMEOUT_MS = 30_000;
const UNREACHABLE = gettext("Hearsay can't be reached. Check that it is running, then try again.");
const SIGNED_OUT = gettext("You are signed out. Reload the page to sign in again.");

/** A request that failed. Its message is written for the player. */
export class RequestFailed extends Error {
  constructor(message, { status = 0, code = "", fieldErrors = {} } = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.fieldErrors = fieldErrors;
  }
}

/** Send JSON or a form as the signed-in player. Return the JSON answer, or throw `RequestFailed`. */
export async function request(method, url, body, headers = {}, timeoutMs = REQUEST_TIMEOUT_MS) {
  const isForm = body instanceof FormData;
  let response, text;
  try {
    response = await fetch(url, {
      method,
      body: isForm ? body : body && JSON.stringify(body),
      headers: {
        Accept: "application/json",
        ...(isForm ? {} : { "Content-Type": "application/json" }),
        "X-CSRFToken": readCsrfToken(),
        ...headers,
      },
      cache: "no-store",
      signal: AbortSignal.timeout(timeoutMs),
    });
    text = await response.text();
  } catch {
    throw new RequestFailed(UNREACHABLE);
  }

  const { status } = response;
  const isJson = text && response.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? JSON.parse(text) : null;
  if (response.ok) return answer;
  if (status === 401) throw new RequestFailed(SIGNED_OUT, { status });
  const message = translateMessage(answer?.detail) ?? gettext("The server answered with an error (%(status)s). Try again.", { status });
  throw new RequestFailed(message, { status, code: answer?.code, fieldErrors: answer?.errors ?? {} });
}

/** Return a page's `next` link as a path. Behind a proxy, the server may not know its own origin. */
export function findNextPath(page) {
  if (!page.next) return null;
  const { pathname, search } = new URL(page.next, location.href);
  return pathname + search;
}

// Read each time, because signing in again from another tab changes it.
function readCsrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}
