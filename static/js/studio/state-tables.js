/** The lists of a starting state: their columns, and how an entry and a row become each other. */

const NUMBER = "number";
const splitList = (text) => text.split(",").map((each) => each.trim()).filter(Boolean);
const joinList = (list) => list?.join(", ");
const expand = (entry) => (typeof entry === "object" ? entry : { value: entry });

export const TABLES = {
  stats: {
    title: "Stats",
    noun: "stat",
    columns: { value: ["Starts at", NUMBER], min: ["Least", NUMBER], max: ["Most", NUMBER] },
    toRow: expand,
    toEntry: (row) => row,
  },
  skills: {
    title: "Skills",
    noun: "skill",
    columns: { value: ["Bonus", NUMBER], triggers: ["Rolled on words like", "text"] },
    toRow: (entry) => ({ ...expand(entry), triggers: joinList(entry.triggers) }),
    toEntry: (row) => ({ ...row, triggers: splitList(row.triggers ?? "") }),
  },
  inventory: {
    title: "Inventory",
    noun: "item",
    columns: { value: ["How many", NUMBER] },
    toRow: expand,
    toEntry: (row) => row.value ?? 1,
  },
  quests: {
    title: "Quests",
    noun: "quest",
    columns: { value: ["Status", ["active", "done", "failed"]] },
    toRow: expand,
    toEntry: (row) => row.value ?? "active",
  },
  fields: {
    title: "Other things to track",
    noun: "thing",
    columns: { text: ["Starts as", "text"], choices: ["Choices", "text"], shared: ["Shared", "checkbox"] },
    toRow: (entry) => ({ ...expand(entry), text: String(expand(entry).value ?? 0), choices: joinList(entry.choices) }),
    toEntry: ({ text = "", ...row }) => ({
      ...row,
      value: text === String(row.value) ? row.value : readValue(text),
      choices: splitList(row.choices ?? ""),
    }),
  },
};

function readValue(text) {
  return /^(true|false|0|-?[1-9]\d*)$/.test(text) ? JSON.parse(text) : text;
}
