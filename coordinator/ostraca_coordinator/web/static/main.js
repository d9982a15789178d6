// Ties the controls, the URL and the cluster's status to what the page shows.

import { getJson, indexPath, search } from "./api.js";
import { drawCluster, drawOutage } from "./cluster.js";
import { byId, fill, make } from "./dom.js";
import { drawFacets } from "./facets.js";
import { drawFailure, drawNoIndexes, drawResults } from "./results.js";
import { PAGE_SIZE, asWhere, readState, toggled, writeState } from "./state.js";

const PATIENCE = { allow_partial: true, timeout: 10 };
const TYPING_MS = 90;
const POLL_MS = 2000;
// Documents come with the hits only for their titles, which is not worth it for long ones.
const SHORT_DOCUMENT_WORDS = 2000;
const ENDS_IN_A_WORD = /(^|\s)[\p{L}\p{N}]{2,}$/u;

let state = readState();
let status = null;
let stats = null; // Of one index, with its name.
let running = new AbortController();
let typing;
let needsRetry = true;
let isPartial = false;

function change(changes, isNewStep = true) {
  state = { ...state, page: 1, ...changes };
  writeState(state, isNewStep);
  return refresh();
}

const chooseIndex = (index) => change({ index, filters: [] });
const toggleFilter = (field, value) => change({ filters: toggled(state.filters, field, value) });

function drawControls() {
  const names = status?.indexes.map((index) => index.name) ?? [];
  if ([...byId("index").options].map((option) => option.value).join() !== names.join()) {
    fill(byId("index"), names.map((name) => new Option(name)));
  }
  for (const name of ["index", "scorer", "match"]) {
    const select = byId(name);
    // The URL may name what the list lacks, such as "bm25:k1=0.9".
    if (![...select.options].some((option) => option.value === state[name])) {
      select.append(make("option", { value: state[name] }, state[name] || "no index"));
    }
    select.value = state[name];
  }
  if (byId("q").value !== state.q) byId("q").value = state.q;
  document.title = [state.q.slice(0, 60), state.index, "Ostraca"].filter(Boolean).join(" · ");
}

/** Aborts the search before it, so that a late answer is never drawn. */
async function refresh() {
  clearTimeout(typing);
  running.abort();
  const { signal } = (running = new AbortController());
  drawControls();
  if (status) drawCluster(status, state.index, chooseIndex);
  if (!state.index) return status && drawNoIndexes();
  needsRetry = isPartial = false;
  byId("results").ariaBusy = true;
  try {
    await searchAndDraw(state, signal);
  } catch (error) {
    if (signal.aborted) return;
    needsRetry = true;
    drawFailure(error, state, toggleFilter);
  }
  byId("results").ariaBusy = false;
}

const chosenIndex = () => status?.indexes.find((index) => index.name === state.index);

/** They cannot be had while a shard is down, when a partial search can do without them. */
async function updateStats(name, signal) {
  if (stats?.name !== name) stats = { name };
  const listed = chosenIndex();
  if (listed?.failed_shards.length || (stats.fields && stats.documents === listed?.documents)) {
    return;
  }
  const found = await getJson(`${indexPath(name)}?timeout=2`, { signal }).catch(() => null);
  signal.throwIfAborted();
  stats = { ...stats, ...found };
}

async function searchAndDraw(asked, signal) {
  await updateStats(asked.index, signal);
  const matching = { q: asked.q.toWellFormed(), match: asked.match, ...PATIENCE };
  const options = {
    scorer: asked.scorer,
    where: asWhere(asked.filters),
    limit: PAGE_SIZE,
    offset: (asked.page - 1) * PAGE_SIZE,
    docs: stats.words <= SHORT_DOCUMENT_WORDS * stats.documents,
    count: true,
    snippets: true,
    explain: true,
  };
  const started = performance.now();
  let answer = await search(asked.index, { ...matching, ...options }, signal);
  if (!answer.total && ENDS_IN_A_WORD.test(asked.q.slice(-300))) {
    matching.q += "*"; // The last word may be half typed.
    answer = await search(asked.index, { ...matching, ...options }, signal);
  }
  const completed = matching.q !== asked.q;
  drawResults({ ...answer, completed, ms: performance.now() - started }, asked, toggleFilter);
  drawFacets(stats.fields ?? {}, asked, matching, signal, toggleFilter);
  isPartial = answer.failed_shards.length > 0;
  needsRetry = isPartial || !stats.fields || !answer.total;
}

/** What, if it changes, may mend a search that failed, was partial or found nothing. */
function outlook() {
  const index = chosenIndex();
  return JSON.stringify([status?.health, index?.failed_shards, index?.documents]);
}

async function poll() {
  const before = outlook();
  try {
    status = await getJson("status?timeout=3");
    if (!state.index && status.indexes.length) change({ index: status.indexes[0].name }, false);
    else if (needsRetry && outlook() !== before) refresh();
    else if (isPartial && chosenIndex()?.failed_shards.length === 0) refresh();
    else if (document.activeElement !== byId("index")) drawControls();
    drawCluster(status, state.index, chooseIndex);
  } catch (error) {
    status &&= { ...status, health: "unreachable" };
    drawOutage(error);
  }
  // A hidden tab gets no frames, and so asks nothing of the cluster.
  setTimeout(() => requestAnimationFrame(poll), POLL_MS);
}

async function turnPage(by) {
  await change({ page: state.page + by });
  byId("results").focus({ preventScroll: true });
  scrollTo(0, 0);
}

byId("q").oninput = ({ target }) => {
  state = { ...state, q: target.value, page: 1 };
  clearTimeout(typing);
  typing = setTimeout(() => change({}, false), TYPING_MS);
};
byId("search").onsubmit = (event) => {
  event.preventDefault();
  change({}, false);
};
byId("index").onchange = ({ target }) => chooseIndex(target.value);
byId("scorer").onchange = ({ target }) => change({ scorer: target.value });
byId("match").onchange = ({ target }) => change({ match: target.value });
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
addEventListener("popstate", () => {
  state = readState();
  refresh();
});
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox])");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("q").focus();
  byId("q").select();
});

drawControls();
poll();
