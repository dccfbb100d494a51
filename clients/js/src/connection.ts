import { deservesRetry, ServerError, toError, UnreachableError } from "./errors.js";
import { toServer } from "./names.js";
import { parseEvents, type ServerSentEvent } from "./sse.js";
import type { ChatDefaults, HearsayOptions } from "./types.js";

export const RETRY_MS = 300;

export interface Call {
  method: string;
  /** Under `/api/`. */
  path: string;
  query?: object;
  body?: object | undefined;
  /** How long the server may stay silent. */
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

/** Sends calls to one server, and turns whatever goes wrong into a `HearsayError`. */
export class Connection {
  readonly defaults: Required<ChatDefaults>;
  readonly #api: URL;
  readonly #token: string;

  constructor(options: HearsayOptions) {
    const { timeoutMs = 60_000, strict = false, holdingLine = "Give me a moment." } = options;
    this.defaults = { timeoutMs, strict, holdingLine };
    this.#api = new URL(`${String(options.url).replace(/\/$/, "")}/api/`);
    this.#token = options.token;
  }

  /** Send a call that is safe to repeat, and once more if the first try deserves it. */
  async send<T>(call: Call): Promise<T> {
    try {
      return await this.sendOnce(call);
    } catch (error) {
      if (!deservesRetry(error)) throw error;
      await sleep(RETRY_MS, call.signal);
      return this.sendOnce(call);
    }
  }

  async sendOnce<T>(call: Call): Promise<T> {
    let body = "";
    for await (const text of this.#read(call, "application/json")) body += text;
    try {
      return JSON.parse(body || "null");
    } catch (cause) {
      const detail = `${this.#api} didn't answer in JSON. Is it a Hearsay server?`;
      throw new ServerError({ status: 200, code: "bad_answer", detail, lasting: true }, { cause });
    }
  }

  /** Yield a stream's events. It never just ends: the reader leaves once it has what it wants. */
  async *listen(call: Call): AsyncGenerator<ServerSentEvent, never> {
    yield* parseEvents(this.#read(call, "text/event-stream"));
    throw new UnreachableError({ status: 0, code: "unreachable", detail: "The stream ended." });
  }

  async *#read(call: Call, accept: string): AsyncGenerator<string> {
    const { timeoutMs = this.defaults.timeoutMs } = call;
    const request = this.#prepare(call, accept);
    const hangUp = new AbortController();
    const stop = () => hangUp.abort();
    const inTime = async <T>(waiting: Promise<T>): Promise<T> => {
      const timer = setTimeout(stop, timeoutMs);
      try {
        return await waiting;
      } catch (cause) {
        call.signal?.throwIfAborted();
        const [code, detail] = hangUp.signal.aborted
          ? ["timeout", `${this.#api.origin} didn't answer within ${timeoutMs} ms.`]
          : ["unreachable", `${this.#api.origin} can't be reached.`];
        throw new UnreachableError({ status: 0, code, detail }, { cause });
      } finally {
        clearTimeout(timer);
      }
    };

    call.signal?.throwIfAborted();
    call.signal?.addEventListener("abort", stop);
    try {
      const response = await inTime(fetch(request, { signal: hangUp.signal }));
      if (!response.ok) throw await inTime(readError(response));
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      while (reader) {
        const { done, value } = await inTime(reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      call.signal?.removeEventListener("abort", stop);
      stop();
    }
  }

  #prepare({ method, path, query = {}, body }: Call, accept: string): Request {
    const url = new URL(this.#api + path);
    for (const [name, value] of Object.entries(toServer(query))) {
      if (value !== undefined) url.searchParams.set(name, value);
    }
    const headers = {
      Authorization: `Bearer ${this.#token}`,
      Accept: accept,
      "Content-Type": "application/json",
    };
    return new Request(url, { method, headers, body: body && JSON.stringify(toServer(body)) });
  }
}

async function readError(response: Response): Promise<Error> {
  // A proxy's error page is no problem document.
  const problem = await response.json().catch(() => ({}));
  const { status } = response;
  return toError({ code: "http_error", detail: `The answer was ${status}.`, ...problem, status });
}

/** Wait that long, or until the signal is aborted. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
