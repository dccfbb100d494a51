export {
  AuthError,
  ConflictError,
  HearsayError,
  InvalidError,
  NotFoundError,
  RateLimitError,
  ServerError,
  UnreachableError,
} from "./errors.js";
export type { Adventure, Game } from "./game.js";
export { Hearsay } from "./hearsay.js";
export type { Npc } from "./npc.js";
export type * from "./types.js";
