// The live picture: a lane per server, on which each copy covers its shard's range of hashes.

import {
  byId, bytes, counted, fill, make, notice, number, percent, sentence, table,
} from "./dom.js";

const TONES = { healthy: "good", rebalancing: "busy", degraded: "warn" };
const ROLES = ["primary", "backup", "filling", "missing"];
const toneOf = (health) => TONES[health] ?? "bad";

let drawn = null;

export function drawCluster(status, chosen, chooseIndex) {
  const key = JSON.stringify([status, chosen]);
  if (key === drawn || status.health === "unreachable") return;
  drawn = key;
  drawHealth(status.health);
  fill(byId("outage"));
  const index = status.indexes.find((each) => each.name === chosen);
  const copies = (index?.layout ?? []).flatMap((shard) =>
    shard.copies.map((copy) => ({ ...copy, shard })),
  );
  const on = (server) => copies.filter((copy) => copy.server === server.address);
  const up = status.servers.filter((server) => server.up).length;
  const facts = [
    `${up} of ${counted(status.servers.length, "server")} up`,
    ...queues(status.queued_queries, ["query", "queries"], status.queued_write_bytes),
  ];
  fill(
    byId("picture"),
    make("p.muted", {}, facts.join(" · ")),
    status.problems.map((problem) => notice("warn", "Problem:", problem)),
    index && drawIndex(index),
    make("ul.servers", {}, status.servers.map((server) => drawServer(server, index && on(server)))),
    index && drawKey(copies),
  );
  byId("copies").hidden = !index;
  fill(byId("copy-table"), drawTable(copies));
  const listed = status.indexes.map((each) => listIndex(each, each === index, chooseIndex));
  fill(byId("indexes"), listed.length > 0 && [make("h3", {}, "Indexes"), make("ul", {}, listed)]);
}

export function drawOutage(error) {
  if (drawn === error.message) return;
  drawn = error.message;
  drawHealth("unreachable");
  fill(byId("outage"), notice("bad", "No status.", `${sentence(error.message)}. Trying again.`));
}

function drawHealth(health) {
  byId("health").className = `pill ${toneOf(health)}`;
  if (byId("health").textContent !== health) byId("health").textContent = health;
  byId("cluster").classList.toggle("stale", health === "unreachable");
}

const queues = (reads, noun, writeBytes) =>
  [
    reads && `${counted(reads, ...noun)} queued`,
    writeBytes && `${bytes(writeBytes)} to write`,
  ].filter(Boolean);

function drawIndex({ name, shards, replicas, health, progress }) {
  const shape = `${counted(shards, "shard")} × ${counted(replicas, "copy", "copies")}`;
  return make(
    "div.index",
    {},
    make("h3", {}, name),
    make("span.muted", {}, shape),
    make(`span.pill.${toneOf(health)}`, {}, health),
    progress < 1 &&
      make("label", {}, make("progress", { value: progress }), `${percent(progress)} in place`),
  );
}

function drawServer(server, copies) {
  const tone = !server.up ? "bad" : server.draining ? "busy" : "good";
  const states = [!server.up && "down", server.draining && "draining"].filter(Boolean);
  const load = queues(server.queued_reads, ["read"], server.queued_write_bytes);
  return make(
    "li.server",
    {},
    make(
      "div.name",
      { title: server.pid ? `Process ${server.pid}` : "" },
      make(`span.dot.${tone}`),
      make("span.address", {}, server.address),
      states.map((state) => make(`strong.${tone}`, {}, state)),
      make("span.zone", {}, server.zone),
    ),
    copies && lane(copies),
    load.length > 0 && make("p.muted", {}, load.join(" · ")),
    server.problems.map((problem) => make("p.problem", {}, problem)),
  );
}

const shareOf = (hash) => parseInt(hash, 16) / 2 ** 64;
const isDown = (copy) => !copy.up && copy.role !== "missing";
const isInSync = (copy) => copy.up && copy.role !== "filling";
const lookOf = (copy) => (isDown(copy) ? "down" : ROLES.find((role) => role === copy.role) ?? "");

function stateOf(copy) {
  if (isDown(copy)) return "down";
  if (copy.role === "filling") return percent(copy.progress);
  return copy.lag ? `lag ${number(copy.lag)}` : "";
}

function lane(copies) {
  const drawCopy = (copy) => {
    const { shard, first_hash: first, last_hash: last, documents } = copy.shard;
    const title = [
      `Shard ${shard}`,
      copy.role,
      stateOf(copy),
      isInSync(copy) && counted(documents, "document"),
      `hashes ${first} to ${last}`,
    ].filter(Boolean).join(", ");
    const block = make(
      `div.copy.${lookOf(copy)}.shard-${shard}`,
      { role: "img", title, ariaLabel: title },
      make("b", {}, shard),
      make("span", {}, stateOf(copy) || (copy.role === "primary" && counted(documents, "doc"))),
    );
    block.style.left = `${100 * shareOf(first)}%`;
    block.style.width = `${100 * (shareOf(last) - shareOf(first))}%`;
    block.style.setProperty("--filled", percent(copy.progress));
    return block;
  };
  return make("div.lane", {}, copies.map(drawCopy));
}

function drawKey(copies) {
  const looks = [...ROLES, "down"].filter((look) => copies.some((copy) => lookOf(copy) === look));
  const entry = (look) => make("li", {}, make(`span.swatch.${look}`), look);
  return [
    make("div.axis", { ariaHidden: true }, ["00…", "hash of the id", "ff…"].map(asSpan)),
    make("ul.key", { ariaHidden: true }, looks.map(entry)),
  ];
}

const asSpan = (text) => make("span", {}, text);

function drawTable(copies) {
  const headings = ["shard", "role", "server", "lag", "documents", "segments", "size", "hashes"];
  const rows = copies.map(({ shard, ...copy }) => [
    shard.shard,
    [copy.role, stateOf({ ...copy, lag: 0 })].filter(Boolean).join(", "),
    copy.server,
    copy.up && number(copy.lag),
    isInSync(copy) && number(shard.documents),
    copy.up && copy.segments,
    copy.up && bytes(copy.disk_bytes),
    `${shard.first_hash}–${shard.last_hash}`,
  ]);
  return table(headings, rows);
}

function listIndex({ name, health, documents }, isChosen, chooseIndex) {
  const onclick = () => chooseIndex(name);
  return make(
    "li",
    {},
    make(`span.dot.${toneOf(health)}`),
    make("button.link", { name, onclick, ariaCurrent: isChosen }, name),
    health !== "healthy" && make(`strong.${toneOf(health)}`, {}, health),
    make("span.count", {}, counted(documents, "document")),
  );
}
