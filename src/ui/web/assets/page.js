// Keeps the page current, and makes the copy buttons work. The page reads well without it.
// @ts-check
"use strict";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const connection = /** @type {HTMLElement} */ (document.getElementById("connection"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));

/** Each section as the server last sent it, before a reader opened any part of it. */
let sent = [...main.children].map((section) => section.outerHTML);
/** @type {EventSource | undefined} */
let changes;
let updating = Promise.resolve();

/** @param {boolean} isLive */
function showConnection(isLive) {
  connection.textContent = isLive ? "Live" : "Offline";
  document.body.classList.toggle("offline", !isLive);
  offline.hidden = isLive;
}

/** What a part of the page is known by, also after others come and go. @param {Element} part */
function nameOf(part) {
  const about = part.closest(".card")?.querySelector(".message")?.textContent ?? "";
  return `${part.tagName} ${part.className} ${about}`;
}

/** Keeps what was open, focused and scrolled. @param {Element} old @param {Element} fresh */
function replaceSection(old, fresh) {
  const kept = "details, summary, button, [tabindex]";
  const before = new Map([...old.querySelectorAll(kept)].map((part) => [nameOf(part), {
    isOpen: part.hasAttribute("open"),
    hasFocus: part === document.activeElement,
    scrolled: part.scrollLeft,
  }]));
  old.replaceWith(fresh);
  for (const part of fresh.querySelectorAll(kept)) {
    const was = before.get(nameOf(part));
    if (was?.isOpen) part.setAttribute("open", "");
    if (was?.scrolled) part.scrollLeft = was.scrolled;
    if (was?.hasFocus && part instanceof HTMLElement) part.focus({ preventScroll: true });
  }
}

/** @param {string} version */
async function update(version) {
  if (version !== document.body.dataset.version) {
    const response = await fetch("/");
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const sections = [...page.querySelectorAll("main > section")];
    const texts = sections.map((section) => section.outerHTML);
    if (texts.length !== sent.length) {
      main.replaceChildren(...sections);
    } else {
      [...main.children].forEach((old, index) => {
        if (texts[index] !== sent[index]) replaceSection(old, sections[index]);
      });
    }
    sent = texts;
    document.title = page.title;
    document.body.dataset.version = page.body.dataset.version;
  }
  showConnection(true);
}

/** A hidden tab lets go: a browser has only six connections to a host, and the server can rest. */
function follow() {
  changes?.close();
  if (document.hidden) return;
  changes = new EventSource("/changes");
  changes.onerror = () => showConnection(false);
  changes.onmessage = ({ data }) => {
    updating = updating.then(() => update(data)).catch(() => showConnection(false));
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

// The cookie has taken the token's place.
history.replaceState(null, "", location.pathname + location.hash);
document.body.classList.add("scripted");
document.addEventListener("visibilitychange", follow);
main.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.matches(".copy")) copy(target);
});
follow();
