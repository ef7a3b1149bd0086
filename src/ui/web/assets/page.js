// Keeps the page current, and makes the copy buttons work. The page reads well without it.
// @ts-check
"use strict";

/** The server repeats the page's version every two seconds. In milliseconds. */
const DEADLINE = 10_000;
const PAUSE = 3000;

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = find("main");

let title = document.title;
/** When what is shown was last known to be true. */
let confirmed = new Date();
let deadline = 0;
let pause = 0;
/** @type {EventSource | undefined} */
let changes;
let updating = Promise.resolve();

/** @param {boolean} isLive */
function showConnection(isLive) {
  keepingPlace(() => {
    find("#connection").textContent = isLive ? "Live" : "Offline";
    find("#since").textContent = ` since ${confirmed.toLocaleTimeString()}`;
    find("#offline").hidden = isLive;
    document.body.classList.toggle("offline", !isLive);
  });
  document.title = isLive ? title : `Out of date · ${title.replace(/^.*? · /, "")}`;
}

/** Leaves what the reader looks at where it is on the screen. @param {() => void} change */
function keepingPlace(change) {
  const focused = document.activeElement;
  const edge = find("#top").getBoundingClientRect().bottom;
  const parts = scrollY > 0 ? [...main.querySelectorAll("h2, .card, .matrix, li[data-key]")] : [];
  const inSight = parts
    .map((part) => ({ part, box: part.getBoundingClientRect() }))
    .filter(({ box }) => box.height > 0 && box.bottom > edge);
  change();
  const anchor = inSight.find(({ part }) => part.isConnected && part.getClientRects().length > 0);
  const moved = anchor ? anchor.part.getBoundingClientRect().top - anchor.box.top : 0;
  if (moved !== 0) scrollBy(0, moved);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** What a node is known by among its siblings. @param {Node} node */
function keyOf(node) {
  if (!(node instanceof HTMLElement)) return node.nodeName;
  return `${node.nodeName} ${node.id || (node.dataset.key ?? node.className)}`;
}

/**
 * Makes `old` look like `fresh`. Each node that is in both stays, and with it whatever is open,
 * focused, selected or scrolled.
 * @param {Node} old @param {Node} fresh
 */
function merge(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const child of old.childNodes) unused.set(keyOf(child), [...(unused.get(keyOf(child)) ?? []), child]);
  const wanted = [...fresh.childNodes].map((child) => {
    const same = unused.get(keyOf(child))?.shift();
    if (same) merge(same, child);
    return same ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  // Moving a node would reset its scrolling, so the spaces between nodes are what gives way.
  let next = old.firstChild;
  for (const child of wanted) {
    while (child instanceof Element && next instanceof Text) {
      const space = next;
      next = next.nextSibling;
      space.remove();
    }
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

/** @param {string} version */
async function update(version) {
  if (version !== document.body.dataset.version) {
    const response = await fetch("./", { signal: AbortSignal.timeout(DEADLINE) });
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    keepingPlace(() => merge(main, /** @type {Element} */ (page.querySelector("main"))));
    title = page.title;
    document.body.dataset.version = page.body.dataset.version;
  }
  confirmed = new Date();
  showConnection(true);
  awaitHeartbeat();
}

function awaitHeartbeat() {
  clearTimeout(deadline);
  deadline = setTimeout(loseConnection, DEADLINE);
}

function loseConnection() {
  showConnection(false);
  awaitHeartbeat();
  followLater();
}

function followLater() {
  changes?.close();
  clearTimeout(pause);
  pause = setTimeout(follow, PAUSE);
}

function follow() {
  changes?.close();
  clearTimeout(pause);
  // Timers stand still while a laptop sleeps.
  if (Date.now() - confirmed.getTime() > DEADLINE) showConnection(false);
  // A hidden tab's timers can fire together, and the old deadline must not end this new try.
  if (document.body.classList.contains("offline")) awaitHeartbeat();
  changes = new EventSource("changes");
  changes.onerror = loseConnection;
  changes.onmessage = ({ data }) => {
    // A browser has only six connections to a host, so a hidden tab holds none for long.
    if (document.hidden) followLater();
    updating = updating.then(() => update(data)).catch(loseConnection);
  };
}

/** @param {HTMLElement} button */
async function copy(button) {
  const command = /** @type {HTMLElement} */ (button.previousElementSibling);
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.body.classList.add("scripted");
document.addEventListener("visibilitychange", follow);
main.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.matches(".copy")) copy(target);
});
awaitHeartbeat();
follow();
