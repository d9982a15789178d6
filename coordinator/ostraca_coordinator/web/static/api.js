// Calling the coordinator, and asking for a token when it wants one.

import { byId } from "./dom.js";

const TOKEN = "ostraca-token";
let unlocking = null;

export const indexPath = (index) => `indexes/${encodeURIComponent(index)}`;

export const getJson = async (path, options) => JSON.parse(await getText(path, options));

export const search = (index, request, signal) =>
  getJson(`${indexPath(index)}/search`, { method: "POST", body: JSON.stringify(request), signal });

/** Throws an Error whose message can be shown, also when `options.signal` has aborted. */
export async function getText(path, options = {}) {
  for (;;) {
    await unlocking;
    const token = sessionStorage.getItem(TOKEN);
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    let response, text;
    try {
      response = await fetch(`api/${path}`, { ...options, headers });
      text = await response.text();
      options.signal?.throwIfAborted();
    } catch {
      throw new Error("the coordinator does not answer");
    }
    if (response.ok) return text;
    if (response.status !== 401) throw new Error(reasonIn(text) ?? `HTTP ${response.status}`);
    if (token === sessionStorage.getItem(TOKEN)) unlocking ??= askForToken(Boolean(token));
  }
}

function reasonIn(text) {
  try {
    return JSON.parse(text).message;
  } catch {
    return null; // A proxy's own page.
  }
}

async function askForToken(wasRefused) {
  const show = (locked) => {
    byId("unlock").hidden = !locked;
    byId("health").hidden = byId("forget").hidden = document.querySelector("main").hidden = locked;
    byId(locked ? "token" : "q").focus();
  };
  sessionStorage.removeItem(TOKEN);
  byId("refusal").textContent = wasRefused ? "That token was refused." : "";
  show(true);
  await new Promise((resolve) => {
    byId("unlock").onsubmit = (event) => resolve(event.preventDefault());
  });
  sessionStorage.setItem(TOKEN, byId("token").value.trim());
  byId("token").value = "";
  unlocking = null;
  show(false);
}

byId("forget").hidden = !sessionStorage.getItem(TOKEN);
byId("forget").onclick = () => {
  sessionStorage.removeItem(TOKEN);
  location.reload();
};
