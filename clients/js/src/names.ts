/**
 * The server's names are in snake_case, and this client's in camelCase. Only an object's own keys
 * are renamed, since those further in are the game's: its items, schemas and arguments.
 */

function rename(fields: object, spell: (key: string) => string): object {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [spell(key), value]));
}

export function toServer(fields: object): object {
  return rename(fields, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
}

export function fromServer<T>(fields: object): T {
  return rename(fields, (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase())) as T;
}

/** A new id for a request. `crypto.randomUUID` is missing on a page that has no TLS. */
export function makeId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
