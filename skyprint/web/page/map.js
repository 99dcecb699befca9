// The 2-D map: a dot for each scene, and a thumbnail wherever there is room for one.

import { $, api, element, load, thumbnail } from "./common.js";

const SPACING = 66; // of thumbnails, in pixels
const MARGIN = 40;
const MOST_ZOOM = 64;
const plane = $("#plane");
const view = { x: 0.5, y: 0.5, zoom: 1 }; // the point of the map that is in the middle
let points;
let frame;
let dragged = 0;

export function showMap() {
  if (points) return;
  load($("#map-view"), "Laying out the map…", api("map"), (answer) => {
    const labels = [...new Set(answer.map((point) => point.label))].sort();
    points = answer.map((point) => ({ ...point, colour: `hsl(${labels.indexOf(point.label) * 137 + 210} 65% 52%)` }));
    draw();
    return points.length ? `${points.length.toLocaleString()} scenes` : "This index is empty.";
  });
}

const scales = () => [plane.clientWidth, plane.clientHeight].map((side) => (side - 2 * MARGIN) * view.zoom);

function draw() {
  const [width, height] = [plane.clientWidth, plane.clientHeight];
  if (!points || !width) return;
  const canvas = Object.assign($("#plane canvas"), { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const [across, down] = scales();
  const taken = [];
  for (const point of points) {
    const [x, y] = [width / 2 + (point.x - view.x) * across, height / 2 + (point.y - view.y) * down];
    const isInside = x > 0 && x < width && y > 0 && y < height;
    context.fillStyle = point.colour;
    context.fillRect(x - 2, y - 2, 4, 4);
    if (isInside && taken.every(([u, v]) => Math.abs(u - x) > SPACING || Math.abs(v - y) > SPACING)) {
      taken.push([x, y]);
      point.pin ??= pin(point);
      Object.assign(point.pin.style, { left: `${x}px`, top: `${y}px`, color: point.colour });
      if (!point.pin.isConnected) $("#pins").append(point.pin);
    } else {
      if (point.pin === document.activeElement) plane.focus();
      point.pin?.remove();
    }
  }
}

function pin({ id, label }) {
  const onclick = ({ detail }) => {
    if (dragged < 5 || detail === 0) location.hash = `search/${id}`; // a key press has no detail
  };
  return element("button", { title: label, onclick }, element("img", { src: thumbnail(id), alt: label }));
}

// By pixels, and then a zoom about a position that is given from the middle.
function move(right, down, zoom = 1, [x, y] = [0, 0]) {
  const before = scales();
  view.zoom = Math.min(Math.max(view.zoom * zoom, 1), MOST_ZOOM);
  const after = scales();
  const limit = (value) => Math.min(Math.max(value, 0.5 / view.zoom), 1 - 0.5 / view.zoom);
  view.x = limit(view.x + (right + x) / before[0] - x / after[0]);
  view.y = limit(view.y + (down + y) / before[1] - y / after[1]);
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

const KEYS = {
  ArrowLeft: [-120, 0],
  ArrowRight: [120, 0],
  ArrowUp: [0, -120],
  ArrowDown: [0, 120],
  "+": [0, 0, 1.5],
  "=": [0, 0, 1.5],
  "-": [0, 0, 1 / 1.5],
};
plane.onkeydown = (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  move(...KEYS[event.key]);
};
plane.onwheel = (event) => {
  event.preventDefault();
  const box = plane.getBoundingClientRect();
  move(0, 0, 0.998 ** event.deltaY, [event.x - box.x - box.width / 2, event.y - box.y - box.height / 2]);
};
plane.onpointerdown = () => (dragged = 0);
plane.onpointermove = ({ buttons, movementX, movementY }) => {
  if (!buttons) return;
  dragged += Math.hypot(movementX, movementY);
  move(-movementX, -movementY);
};
$("#zoom-in").onclick = () => move(...KEYS["+"]);
$("#zoom-out").onclick = () => move(...KEYS["-"]);
new ResizeObserver(draw).observe(plane);
