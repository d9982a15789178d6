// What is being searched. It lives in the URL, so it can be shared, reloaded and gone back to.

export const PAGE_SIZE = 10;
export const LAST_PAGE = 10_000 / PAGE_SIZE;

const DEFAULTS = { index: "", q: "", scorer: "bm25", match: "any", page: 1 };
const FILTER = "where.";
// A longer URL than the server takes could not be reloaded.
const LONGEST_URL = 200_000;

/** `filters` is a list of [field, value]. */
export function readState() {
  const given = new URLSearchParams(location.search);
  const state = {};
  for (const [name, value] of Object.entries(DEFAULTS)) state[name] = given.get(name) || value;
  state.page = Math.min(Math.max(parseInt(state.page) || 1, 1), LAST_PAGE);
  state.filters = [...given]
    .filter(([name]) => name.startsWith(FILTER))
    .map(([name, value]) => [name.slice(FILTER.length), value]);
  return state;
}

export function writeState(state, isNewStep) {
  const changed = Object.keys(DEFAULTS).filter((name) => state[name] !== DEFAULTS[name]);
  const url = `?${new URLSearchParams([
    ...changed.map((name) => [name, state[name]]),
    ...state.filters.map(([field, value]) => [FILTER + field, value]),
  ])}`;
  if (url === location.search || url.length > LONGEST_URL) return;
  try {
    history[isNewStep ? "pushState" : "replaceState"](null, "", url);
  } catch {
    // Some browsers limit how often it may change. The next change catches up.
  }
}

export const chosenValues = (filters, field) =>
  filters.filter(([name]) => name === field).map(([, value]) => value);

export const asWhere = (filters) =>
  Object.fromEntries(filters.map(([field]) => [field, chosenValues(filters, field)]));

export function toggled(filters, field, value) {
  const others = filters.filter((filter) => filter[0] !== field || filter[1] !== value);
  return others.length < filters.length ? others : [...filters, [field, value]];
}
