/** Set these for a client, or for one line. */
export interface ChatDefaults {
  /** How long a call may take. By default a minute, for slow models. 5000 suits most games. */
  timeoutMs?: number;
  /** Throw instead of giving a holding line. */
  strict?: boolean;
  /** What a character says while the server can't be reached. */
  holdingLine?: string;
}

export interface HearsayOptions extends ChatDefaults {
  /** The server's address, such as `http://127.0.0.1:8000`. */
  url: string | URL;
  /** An API token. In a browser, use only a player's. */
  token: string;
}

export interface Persona {
  archetype: string;
  name?: string;
  tone?: string;
  description?: string;
  /** `secure`, `anxious`, `avoidant` or `fearful`. */
  attachmentStyle?: string;
  /** From 0 to 1. */
  stubbornness?: number;
  /** From 0 to 1: how well it keeps a secret. */
  discretion?: number;
  greeting?: string;
  exampleLines?: string | string[];
  goals?: string | string[];
  privateKnowledge?: string | string[];
  gossip?: string | string[];
  neverSay?: string | string[];
  /** Its holding line when the model fails. */
  fallbackLine?: string;
  place?: string;
  /** It never leaves its place. */
  pinned?: boolean;
}

export interface SocialLink {
  relationship: string;
  /** From 0 to 1: how likely the teller is to pass on a piece of news. */
  leakChance: number;
  /** Set the link back, too. */
  mutual?: boolean;
}

/** Something that a character may do: a name, or a name with a JSON Schema for its arguments. */
export type AllowedAction = string | { name: string; description?: string; parameters?: object };

export interface Action {
  name: string;
  arguments: Record<string, unknown>;
}

/** What the game tells a character for one line. None of it is remembered. */
export interface Cues {
  /** What the game shows right now. */
  situation?: string;
  allowedActions?: AllowedAction[];
  /** The time in the game's own words, such as "day 3, dusk". */
  gameTime?: string;
}

export interface ChatOptions extends Cues, ChatDefaults {
  /** Say it in this group, instead of in private. */
  group?: string;
  maxTokens?: number;
  /** When it is said, by the game's own clock. */
  at?: Date | string;
  /** The same id gives the same reply, and stores the line once. By default it is new. */
  requestId?: string;
  /** Stops the waiting. The server still writes the reply. */
  signal?: AbortSignal;
}

export interface Reply {
  text: string;
  emote: string;
  /** The name of the first action, or `none`. */
  action: string;
  actions: Action[];
  target: string | null;
  /** It is a holding line, which nobody remembers. `warnings` says why. */
  degraded: boolean;
  warnings: string[];
  turnId: number | null;
  conversation: number | null;
  /** What the player's line had remembered or forgotten. */
  notes: { kind: "remembered" | "forgot"; text: string }[];
}

/** A reply while it is written. */
export interface Draft {
  /** All the text so far. Show it in place of the last draft's. */
  text: string;
  /** What the built-in model is busy with, before it writes. */
  waiting?: string;
  /** Only the last draft has it. */
  reply?: Reply;
}

/** Something that was seen or heard. */
export interface Observation {
  /** Who said or did it: a player's id, or any name. */
  speaker: string;
  text: string;
  /** Your id for it, which makes a repeat harmless. By default it is new. */
  ref?: string;
  at?: Date | string;
}

/** With neither, it is public. */
export interface Audience {
  playerId?: string;
  group?: string;
}

export type Witnesses = { npcs: string[] } | { place: string };

export interface RecallOptions {
  group?: string;
  limit?: number;
  budgetTokens?: number;
  at?: Date | string;
}

export interface Memory {
  id: number;
  text: string;
  speaker: string;
  ref: string | null;
  origin: string;
  at: string;
  score: number;
  /** A fact that it states has since changed. */
  past: boolean;
}

export interface TickOptions extends Cues {
  /** The player at hand. The character speaks only if there is one. */
  playerId?: string;
  /** Moves its clock on, on top of real time. */
  elapsedSeconds?: number;
  at?: Date | string;
}

export interface Tick {
  activity: "conversation" | "reading" | "visiting" | "idle";
  /** Null if it says nothing. */
  text: string | null;
  emote: string | null;
  action: string | null;
  actions: Action[];
  warnings: string[];
  turnId: number | null;
}

export interface NpcStatus {
  name: string;
  place: string;
  mood: string;
  /** In that player, from -1 to 1. */
  trust: number;
}

export interface State {
  name: string;
  class: string;
  location: string;
  stats: Record<string, number>;
  skills: Record<string, number>;
  inventory: Record<string, number>;
  quests: Record<string, "active" | "done" | "failed">;
  fields: Record<string, string | number | boolean>;
}

/** What is left out stays, and null removes. */
export type StateChanges = {
  [Part in keyof State]?: State[Part] extends Record<string, infer Value>
    ? Record<string, Value | null>
    : State[Part] | null;
};

export interface Save {
  name: string;
  savedAt: string;
}

export interface EventOptions {
  /** The `cursor` of the last event that you handled. By default, events start at the first. */
  after?: string;
  /** Only what this player may know. */
  playerId?: string;
  /** Ends the events. */
  signal?: AbortSignal;
}

export type GameEvent = {
  id: string;
  cursor: string;
  at: string;
  private: boolean;
  playerId: string | null;
} & (
  | {
      type: "spoke";
      npc: string;
      speaker: string;
      text: string;
      emote: string;
      action: string;
      actions: Action[];
      unprompted: boolean;
      turnId: number;
    }
  | { type: "rumor"; npc: string; heardFrom: string; text: string; chain: string[] }
  | { type: "trigger"; slug: string; title: string; text: string; npc: string; chain: string[] }
  | { type: "trigger_undone"; slug: string }
  | { type: "loaded"; name: string }
);
