// The matches of an upload, or of an indexed image.

import { $, api, element, load, thumbnail } from "./common.js";

let repeat = () => {};

export async function startSearch() {
  const { images, labels, has_places } = await api("index");
  $("#no-hits p").textContent = images
    ? `Drop or paste an image to search ${images.toLocaleString()} indexed scenes, or pick one on the map.`
    : "This index is empty. Add images with skyprint index.";
  $("[name=label]").append(...labels.map((label) => element("option", { value: label }, label)));
  $("#bbox").hidden = !has_places;
  $("#filters").onsubmit = (event) => {
    event.preventDefault();
    repeat();
  };
  for (const select of document.querySelectorAll("#filters select")) select.onchange = () => repeat();
}

export const searchFile = (file) => search("search", { method: "POST", body: file });
export const searchId = (id) => search(`images/${id}/similar`, {}, thumbnail(id));

function search(path, options, picture) {
  repeat = () => search(path, options, picture);
  const query = new URLSearchParams(new FormData($("#filters")));
  const follows = !document.activeElement.closest("aside"); // the chosen match is about to be replaced
  load($("#search-view"), "Searching…", api(`${path}?${query}`, options), ({ hits, preview }) => {
    Object.assign($("#query"), { src: preview ?? picture, hidden: false });
    $("#hits").replaceChildren(...hits.map(card));
    $("#no-hits").hidden = hits.length > 0;
    $("#no-hits h2").textContent = "No matches";
    $("#no-hits p").textContent = "No indexed scene passes the filters. Clear one, and try again.";
    if (follows) $("#hits button")?.focus();
    return `${hits.length} ${hits.length === 1 ? "match" : "matches"}`;
  });
}

function card(hit, place) {
  const position = hit.x || hit.y ? `at ${hit.x}, ${hit.y} px` : "";
  const where = hit.lon === null ? position : `${degrees(hit.lat, "NS")} ${degrees(hit.lon, "EW")}`;
  const button = element(
    "button",
    { title: `${hit.file} ${position}`, onclick: () => (location.hash = `search/${hit.id}`) },
    element("img", { src: thumbnail(hit.id), alt: "", onerror: ({ target }) => (target.alt = "The file is gone") }),
    element("b", {}, `${place + 1}. ${hit.file.split(/[\\/]/).pop()}`),
    element("small", {}, `${hit.label} · ${hit.distance.toFixed(3)}`),
    element("small", {}, where),
  );
  return element("li", {}, button);
}

const degrees = (value, sides) => `${Math.abs(value).toFixed(4)}°${sides[value < 0 ? 1 : 0]}`;

$("#hits").onkeydown = (event) => {
  const buttons = [...document.querySelectorAll("#hits button")];
  const columns = getComputedStyle($("#hits")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  buttons[buttons.indexOf(event.target) + step]?.focus();
};
