// Upkeep sends no event when it is done, so a view asks again while some is pending.
const UPKEEP_POLL_MS = 2_000;

/** Return a function that reads the upkeep, or null, and has `again` called until it is done. */
export function watchUpkeep(api, again) {
  let timer;
  return async () => {
    // A failure needs no message of its own: the view's read, which comes next, gives one.
    const upkeep = await api.readUpkeep().catch(() => null);
    clearTimeout(timer);
    if (!upkeep || upkeep.pending) timer = setTimeout(again, UPKEEP_POLL_MS);
    return upkeep;
  };
}
