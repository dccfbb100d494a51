import { Connection } from "./connection.js";
import { Adventure, Game } from "./game.js";
import type { HearsayOptions } from "./types.js";

/** A client of one Hearsay server. */
export class Hearsay {
  readonly #connection: Connection;

  constructor(options: HearsayOptions) {
    this.#connection = new Connection(options);
  }

  /** Find or make your world and adventure of this name. */
  async game(name: string): Promise<Game> {
    const { world, adventure } = await this.#connection.send<{ world: string; adventure: string }>({
      method: "PUT",
      path: `game/v1/games/${encodeURIComponent(name)}`,
    });
    return new Game(this.#connection, adventure, world);
  }

  /** Use an adventure that exists, as a player's token must. It sends nothing. */
  adventure(id: string): Adventure {
    return new Adventure(this.#connection, id);
  }

  /** Call any route under `/api/`, once. The answer has the server's own names. */
  request<T = unknown>(method: string, path: string, body?: object): Promise<T> {
    return this.#connection.sendOnce({ method, path, body });
  }
}
