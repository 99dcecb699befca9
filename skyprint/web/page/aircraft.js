// An aircraft's likely types, and the chip with what they were read from.

import { $, api, element, load } from "./common.js";

const SHOWN_TYPES = 5;
const COLOURS = { nose: "#ffd23f", fuselage: "#ffffff", tail: "#5cc8ff", left_wing: "#ff7b7b", right_wing: "#5fe3a1" };

export async function startAircraft() {
  const { types } = await api("model");
  const knows = types.length ? `knows ${types.length} types` : "finds points and a heading, but knows no types";
  $("#no-aircraft p").textContent = `Drop or paste a chip that shows one aircraft from above. This model ${knows}.`;
  $("#layers").onchange = showLayers;
}

export function recognize(file) {
  load($("#aircraft-view"), "Recognizing…", api("recognize", { method: "POST", body: file }), (answer) => {
    $("#no-aircraft").hidden = true;
    $("#answer").hidden = false;
    $("#uncertain").hidden = !answer.uncertain;
    $("#types").replaceChildren(...answer.types.slice(0, SHOWN_TYPES).map(likelihood));
    $("#heading").textContent = `Heading ${Math.round(answer.heading_deg) % 360}°, clockwise from up`;
    drawChip(answer);
    return answer.uncertain ? "Uncertain" : (answer.types[0]?.type ?? "Points found");
  });
}

function likelihood({ type, probability }) {
  const share = element("span", {}, `${(100 * probability).toFixed(1)}%`);
  return element("li", {}, element("span", {}, type), share, element("progress", { value: probability, ariaHidden: true }));
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function drawChip({ width, height, preview, heatmap, points, parts }) {
  const unit = Math.max(width, height) / 100;
  const picture = (href) => shape("image", { href, width, height, preserveAspectRatio: "none" });
  const box = ([name, corners]) => shape("polygon", { points: corners.join(" "), color: COLOURS[name] });
  const marker = ([name, [x, y]]) => {
    const isLeft = x < width / 2; // the name goes towards the middle, where it has room
    const place = { x: x + (isLeft ? 2 : -2) * unit, y: Math.max(y + unit, 3 * unit), "font-size": 2.4 * unit };
    const text = shape("text", { ...place, "text-anchor": isLeft ? "start" : "end" }, name.replace("_", " "));
    return shape("g", { color: COLOURS[name] }, shape("circle", { cx: x, cy: y, r: 0.9 * unit }), text);
  };
  const axis = shape("line", { x1: points.tail[0], y1: points.tail[1], x2: points.nose[0], y2: points.nose[1] });
  const layers = [
    shape("g", { class: "heatmap" }, ...(heatmap ? [picture(heatmap)] : [])),
    shape("g", { class: "parts" }, ...Object.entries(parts).map(box)),
    shape("g", { class: "points" }, axis, ...Object.entries(points).map(marker)),
  ];
  $("#chip").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("#chip").replaceChildren(shape("svg", { width, height }, picture(preview), ...layers)); // which clips the boxes
  showLayers();
}

function showLayers() {
  for (const { name, checked } of $("#layers").elements) $(`#chip .${name}`).toggleAttribute("hidden", !checked);
}
