// A page of hits, and what stands in its place when there are none.

import { getText, indexPath } from "./api.js";
import { byId, counted, fill, make, notice, number, sentence, table } from "./dom.js";
import { LAST_PAGE, PAGE_SIZE } from "./state.js";

const TITLE_KEYS = ["title", "name", "subject"];
const TITLE_CHARACTERS = 200;
const SHOWN_CHARACTERS = 100_000;

export function drawResults(answer, state, toggleFilter) {
  const { hits, total, failed_shards: failed } = answer;
  const pages = Math.min(Math.ceil(total / PAGE_SIZE), LAST_PAGE);
  clear(state.filters, toggleFilter);
  fill(
    byId("summary"),
    make("strong", {}, counted(total, "document")),
    answer.completed && total > 0 && ", taking the last word as a prefix",
    ` · ${Math.max(Math.round(answer.ms), 1)} ms`,
  );
  if (failed.length) {
    const shards = `${failed.length > 1 ? "shards" : "shard"} ${failed.join(", ")}`;
    const text = `No answer came from ${shards}, so hits, counts and scores are of the others.`;
    fill(byId("notice"), notice("warn", "Partial results.", text));
  }
  fill(byId("hits"), hits.map((hit) => drawHit(hit, state.index)));
  if (!hits.length) fill(byId("empty"), whyEmpty(total, state));
  byId("pager").hidden = pages < 2 && state.page === 1;
  byId("page").textContent = `Page ${number(state.page)} of ${number(Math.max(pages, 1))}`;
  byId("previous").disabled = state.page === 1;
  byId("next").disabled = state.page >= pages;
}

export function drawFailure(error, state, toggleFilter) {
  clear(state.filters, toggleFilter);
  fill(byId("facets"));
  fill(byId("notice"), notice("bad", "The search failed.", sentence(error.message)));
}

export function drawNoIndexes() {
  clear([]);
  fill(byId("empty"), howToFill("No indexes yet", "notes"));
}

/** Leaves only the filters, which must stay removable whatever went wrong. */
function clear(filters, toggleFilter) {
  for (const id of ["summary", "notice", "hits", "empty"]) fill(byId(id));
  byId("pager").hidden = true;
  const chip = ([field, value]) => {
    const ariaLabel = `Remove the filter ${field}: ${value}`;
    const onclick = () => {
      byId("results").focus();
      toggleFilter(field, value);
    };
    return make("button.chip", { ariaLabel, onclick }, `${field}: ${value} ×`);
  };
  fill(byId("chips"), filters.map(chip));
}

const message = (title, ...text) => [make("h2", {}, title), make("p", {}, ...text)];

function howToFill(title, index) {
  const command = make("code", {}, `ostraca index ${index} FOLDER`);
  return message(title, "Run ", command, ", and this page will follow.");
}

function whyEmpty(total, { q, filters, index }) {
  if (total) return message("Past the last page", "Go back to an earlier one.");
  if (filters.length) return message("Nothing matches", "Try removing a filter.");
  if (!q.trim()) return howToFill("No documents", index);
  const [prefix, typo] = ["quic*", "quikc~"].map((example) => make("code", {}, example));
  return message("Nothing matches", "Try ", prefix, " for a prefix, or ", typo, " for a typo.");
}

function drawHit(hit, index) {
  const titles = TITLE_KEYS.map((key) => hit.doc?.[key]);
  const title = titles.find((each) => typeof each === "string" && each.trim());
  const { shard } = hit.explanation;
  const point = (isOn) => () => {
    for (const copy of document.querySelectorAll(`.copy.shard-${shard}`)) {
      copy.classList.toggle("pointed", isOn);
    }
  };
  const panel = make("div.panel.scrolls", { hidden: true, tabIndex: 0 });
  const tabs = [
    tab("Explanation", () => drawExplanation(hit.explanation)),
    tab("Document", () => drawDocument(index, hit.id)),
  ];

  function tab(label, draw) {
    const button = make("button.link", { ariaExpanded: false }, label);
    button.onclick = () => {
      const opens = button.ariaExpanded === "false";
      for (const each of tabs) each.ariaExpanded = opens && each === button;
      panel.hidden = !opens;
      fill(panel, opens && draw());
    };
    return button;
  }

  return make(
    "li.hit",
    { onmouseenter: point(true), onmouseleave: point(false) },
    make("h2", { dir: "auto" }, title?.slice(0, TITLE_CHARACTERS) ?? hit.id),
    make("span.score", { title: `Score ${hit.score}` }, decimal(hit.score)),
    hit.snippet?.text && make("p.snippet", { dir: "auto" }, highlighted(hit.snippet)),
    make(
      "div.facts",
      {},
      title && make("bdi.id", {}, hit.id),
      make("span.shard", {}, `shard ${shard}`),
      make("span.tabs", {}, tabs),
    ),
    panel,
  );
}

/** Highlights count code points, where a JavaScript string counts UTF-16 units. */
function highlighted({ text, highlights }) {
  const characters = [...text];
  const edges = [0, ...highlights.flat(), characters.length];
  return edges.slice(1).map((end, at) => {
    const piece = characters.slice(edges[at], end).join("");
    return at % 2 ? make("mark", {}, piece) : piece;
  });
}

const decimal = (value) => (value && value < 0.001 ? value.toExponential(1) : value.toFixed(3));

function drawExplanation({ terms, documents, length, average_length: average }) {
  const rows = terms.map(({ term, tf, df, idf, boost, score }) => {
    return [term, number(tf), number(df), decimal(idf), boost, decimal(score)];
  });
  const context =
    `This document has ${counted(length, "word")}; ` +
    `the mean of all ${number(documents)} is ${average.toFixed(1)}.`;
  return [
    rows.length > 0 && table(["term", "tf", "df", "idf", "boost", "score"], rows),
    make("p", {}, !rows.length && "No term adds to its score. ", context),
  ];
}

/** The server indents it, since parsing it here would round large integers. */
function drawDocument(index, id) {
  const shown = make("pre", {}, "Loading…");
  getText(`${indexPath(index)}/docs?pretty&id=${encodeURIComponent(id)}`).then(
    (text) => {
      const rest = text.length - SHOWN_CHARACTERS;
      fill(shown, text.slice(0, SHOWN_CHARACTERS), rest > 0 && `\n… and ${number(rest)} more`);
    },
    (error) => fill(shown, sentence(error.message)),
  );
  return shown;
}
