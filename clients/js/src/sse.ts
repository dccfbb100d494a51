export interface ServerSentEvent {
  event: string;
  data: string;
  id: string;
}

/** Read server-sent events as Hearsay writes them, with one line of data each. */
export async function* parseEvents(texts: AsyncIterable<string>): AsyncGenerator<ServerSentEvent> {
  let unread = "";
  for await (const text of texts) {
    const blocks = (unread + text).split("\n\n");
    unread = blocks.pop() ?? "";
    for (const block of blocks) {
      const read = (field: string) => block.match(new RegExp(`^${field}: (.*)`, "m"))?.[1] ?? "";
      const event = { event: read("event"), data: read("data"), id: read("id") };
      if (event.data) yield event;
    }
  }
}
