// The values of each keyword, number and date field among the matches, as filters.

import { search } from "./api.js";
import { byId, fill, make, number, sentence } from "./dom.js";
import { asWhere, chosenValues } from "./state.js";

const OPEN_AT_FIRST = 3;
const VALUES_AT_FIRST = 8;
const MORE_VALUES = 40;

let drawn = { key: null, facets: [] };

/** `matching` is the part of the search that the counts share. */
export function drawFacets(fields, state, matching, signal, toggleFilter) {
  const names = Object.keys(fields).filter((name) => fields[name].type !== "text");
  const key = JSON.stringify([state.index, names]);
  if (drawn.key !== key || !byId("facets").hasChildNodes()) {
    // On a phone they would push the hits off the screen.
    const room = matchMedia("(min-width: 44rem)").matches ? OPEN_AT_FIRST : 0;
    const opened = names.filter((name) => fields[name].type === "keyword").slice(0, room);
    const isOpen = (name) => opened.includes(name) || chosenValues(state.filters, name).length > 0;
    drawn = { key, facets: names.map((name) => new Facet(name, isOpen(name), toggleFilter)) };
    fill(byId("facets"), drawn.facets.map((facet) => facet.element));
  }
  for (const facet of drawn.facets) facet.follow({ state, matching, signal });
}

/** Counted only while open, and without its own filter, so that more values can be ticked. */
class Facet {
  constructor(field, open, toggleFilter) {
    Object.assign(this, { field, toggleFilter, shown: VALUES_AT_FIRST, list: make("div") });
    this.element = make("details", { open }, make("summary", {}, field), this.list);
    this.element.ontoggle = () => this.count();
  }

  follow(current) {
    this.current = current;
    this.count();
  }

  async count() {
    if (!this.element.open || this.counted === this.current) return;
    const { state, matching, signal } = (this.counted = this.current);
    const where = asWhere(state.filters.filter(([name]) => name !== this.field));
    try {
      const request = { ...matching, where, facets: [this.field], limit: 0 };
      const { facets } = await search(state.index, request, signal);
      // JavaScript puts keys that look like integers in its own order.
      const counts = Object.entries(facets[this.field] ?? {}).sort((a, b) => b[1] - a[1]);
      this.draw(new Map(counts), chosenValues(state.filters, this.field));
    } catch (error) {
      if (!signal.aborted) fill(this.list, make("p", {}, sentence(error.message)));
    }
  }

  draw(counts, chosen) {
    const values = new Set([...[...counts.keys()].slice(0, this.shown), ...chosen]);
    const choice = (value) => {
      const onchange = () => this.toggleFilter(this.field, value);
      const checked = chosen.includes(value);
      return make(
        "label",
        {},
        make("input", { type: "checkbox", name: `value ${value}`, checked, onchange }),
        make("bdi", { title: value }, value),
        make("span.count", {}, number(counts.get(value) ?? 0)),
      );
    };
    const onclick = () => {
      this.shown += MORE_VALUES;
      this.draw(counts, chosen);
    };
    const rest = counts.size - this.shown;
    fill(
      this.list,
      [...values].map(choice),
      !values.size && make("p", {}, "No values"),
      rest > 0 && make("button.link", { name: "more", onclick }, `${number(rest)} more`),
    );
  }
}
