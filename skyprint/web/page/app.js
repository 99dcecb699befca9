// Which view shows, and where a dropped, pasted or chosen image goes.

import { $, api, say } from "./common.js";
import { recognize, startAircraft } from "./aircraft.js";
import { showMap } from "./map.js";
import { searchFile, searchId, startSearch } from "./search.js";

let views = [];
let current;

function place() {
  const [name, id] = location.hash.slice(1).split("/");
  return [views.includes(name) ? name : views[0], id];
}

function route() {
  const [view, id] = place();
  if (view !== current) say("");
  current = view;
  for (const each of views) {
    $(`#${each}-view`).hidden = each !== current;
    $(`nav a[href="#${each}"]`).ariaCurrent = each === current ? "page" : null;
  }
  if (current === "map") showMap();
  if (current === "search" && id) searchId(encodeURIComponent(id));
}

function take(file) {
  if (!file) return say("", "That is no image file. Drop, paste or choose one.");
  if (place()[0] === "aircraft") return recognize(file);
  if (location.hash !== "#search") history.pushState(null, "", "#search");
  route();
  searchFile(file);
}

for (const input of document.querySelectorAll("input[type=file]")) {
  input.onchange = () => {
    if (input.files.length) take(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  };
}
addEventListener("paste", ({ clipboardData, target }) => {
  if (clipboardData.files.length || !target.closest?.("form")) take(clipboardData.files[0]);
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  take(event.dataTransfer.files[0]);
});
addEventListener("hashchange", route);

try {
  const { index, model } = await api("features");
  await Promise.all([index && startSearch(), model && startAircraft()]);
  views = [...(index ? ["search", "map"] : []), ...(model ? ["aircraft"] : [])];
  for (const view of views) $(`nav a[href="#${view}"]`).hidden = false;
  route();
} catch (error) {
  say("", error.message);
}
