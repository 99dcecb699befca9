// What the three views share: building elements, and calling the API with busy and error states.

export const $ = (selector) => document.querySelector(selector);
export const thumbnail = (id) => `api/images/${id}/thumbnail`;

// Strings among the children stay text, whatever a file is called.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function say(status, error = "") {
  $("#status").textContent = status;
  $("#error").textContent = error;
  $("#error").hidden = !error;
}

export async function api(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Is skyprint serve still running?");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server failed with status ${response.status}.`);
}

const latest = new Map();

// Mark `view` busy until the answer comes, and `show` it, unless a newer request has overtaken this one.
export async function load(view, status, request, show) {
  latest.set(view, request);
  view.ariaBusy = "true";
  say(status);
  const [answer, error] = await request.then((answer) => [answer], (error) => [null, error]);
  if (latest.get(view) !== request) return;
  view.ariaBusy = "false";
  if (error) say("", error.message);
  else say(show(answer));
}
