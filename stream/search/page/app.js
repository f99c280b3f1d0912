// The search box and its hits.

import { describe, outline } from "./hit.js";
import { play, stop } from "./player.js";
import { address, ask } from "./requests.js";

const [form, query, state, list, more] = ["form", "query", "state", "hits", "more"].map((id) =>
  document.getElementById(id),
);
const PAGE_OF_HITS = 60;
const TYPING_PAUSE = 200; // ms
let latest = 0; // answers may come out of order
let timer;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function choose(button) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button?.setAttribute("aria-current", "true");
  button?.scrollIntoView({ block: "nearest" });
}

function card(hit) {
  const item = document.getElementById("hit").content.cloneNode(true);
  const [button, picture, box] = ["button", "img", "svg"].map((tag) => item.querySelector(tag));
  describe(hit, item.querySelector(".said"), item.querySelector(".place"));
  if (hit.picture) picture.src = address(`/pictures/${hit.picture.id}`);
  else picture.remove();
  outline(box, hit.size, hit.picture?.box ?? hit.trail[0][1]);
  button.addEventListener("click", () => {
    play(hit);
    choose(button);
  });
  return item;
}

function summary(text, { hits, more }) {
  if (!text) return "Type a word or a phrase to find when it is on screen.";
  if (!hits.length) return `Nothing on screen says “${text}”.`;
  const videos = counted(new Set(hits.map((hit) => hit.video)).size, "video");
  return more ? `The first ${counted(hits.length, "hit")}` : `${counted(hits.length, "hit")} in ${videos}`;
}

async function search(limit = PAGE_OF_HITS) {
  const [text, turn] = [query.value.trim(), ++latest];
  clearTimeout(timer);
  history.replaceState(null, "", address("/", text ? { q: text } : {}).replace(/\?$/, ""));
  let answer = { hits: [] };
  let message;
  try {
    if (text) answer = await (await ask("/search", { q: text, limit })).json();
    message = summary(text, answer);
  } catch (error) {
    message = error.message;
  }
  if (turn !== latest) return;
  state.textContent = message;
  list.replaceChildren(...answer.hits.map(card));
  more.hidden = !answer.more || limit >= answer.most;
}

async function introduce() {
  const { name, videos, seconds } = await (await ask("/info")).json();
  const length = seconds < 7200 ? counted(Math.ceil(seconds / 60), "minute") : counted(Math.round(seconds / 3600), "hour");
  document.getElementById("about").textContent = `${name} · ${counted(videos, "video")} · ${length}`;
}

function close() {
  stop();
  list.querySelector("[aria-current]")?.focus();
  choose(null);
}

query.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_PAUSE);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});
more.addEventListener("click", () => search(2 * list.children.length));
document.getElementById("close").addEventListener("click", close);
addEventListener("keydown", (event) => event.key === "Escape" && close());

query.value = new URLSearchParams(location.search).get("q") ?? "";
search();
introduce().catch((error) => (state.textContent = error.message));
