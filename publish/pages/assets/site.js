// Conveniences only: every page can be read without this.
"use strict";

document.documentElement.classList.add("scripted");
for (const spoiler of document.querySelectorAll(".post .spoiler")) spoiler.tabIndex = 0;

function on(type, selector, act) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) act(element, event);
  };
  document.addEventListener(type, listener, true);
}

const opensElsewhere = (event) => event.ctrlKey || event.metaKey || event.shiftKey;

// Copying

on("click", ".copy", async (button) => {
  const name = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(name.textContent);
    button.textContent = "Copied";
  } catch {
    // Plain HTTP has no clipboard, so the text is left ready to be copied by hand.
    getSelection().selectAllChildren(name);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// Files that open in place

on("click", "a.expands", (link, event) => {
  if (opensElsewhere(event) || link.closest(".gallery")) return;
  event.preventDefault();
  const image = link.querySelector("img");
  image.dataset.thumb ??= image.src;
  const expanded = link.closest(".file").classList.toggle("expanded");
  image.src = expanded ? link.href : image.dataset.thumb;
  if (!expanded) link.scrollIntoView({ block: "nearest" });
});

on("toggle", ".player", (player) => {
  const video = player.querySelector("video");
  if (player.open) video.play().catch(() => {}); // its own controls say what is wrong
  else video.pause();
});

// The gallery's viewer

const VIEWED = ".gallery .expands, .gallery .player summary";
const TALL = 2; // a picture this many times higher than wide is scrolled, since it would shrink to a strip
let viewed = null;

function makeViewer() {
  const viewer = document.createElement("dialog");
  viewer.className = "viewer";
  viewer.ariaLabel = "Files of this thread";
  viewer.innerHTML = `<nav aria-label="Files"><button value="-1" aria-label="Previous">←</button>
    <button value="1" aria-label="Next" autofocus>→</button><output></output><a></a><button>Close</button></nav>
    <div class="stage" tabindex="0"></div>`;
  viewer.addEventListener("close", () => {
    viewer.querySelector(".stage").replaceChildren();
    viewed.focus();
  });
  return document.body.appendChild(viewer);
}

function view(thumb, by = 0) {
  const thumbs = [...document.querySelectorAll(VIEWED)];
  const index = (thumbs.indexOf(thumb) + by + thumbs.length) % thumbs.length;
  const viewer = document.querySelector(".viewer") ?? makeViewer();
  viewed = thumbs[index];
  const item = viewed.closest("li");
  let file = item.querySelector("video")?.cloneNode();
  if (by && viewed.matches(".hidden-picture")) {
    file = Object.assign(document.createElement("button"), { value: "0", textContent: "Show the spoiler" });
  } else if (file) {
    file.autoplay = true;
  } else {
    file = Object.assign(new Image(), { src: viewed.href, alt: viewed.querySelector("img").alt });
    file.onload = () => file.classList.toggle("tall", file.naturalHeight > TALL * file.naturalWidth);
  }
  viewer.querySelector(".stage").replaceChildren(file);
  viewer.querySelector("output").value = `${index + 1} of ${thumbs.length}`;
  viewer.querySelector("a").replaceWith(item.querySelector(".number").cloneNode(true));
  if (!viewer.open) viewer.showModal();
}

on("click", VIEWED, (thumb, event) => {
  if (opensElsewhere(event)) return;
  event.preventDefault();
  view(thumb);
});

on("click", ".viewer button", (button) => (button.value ? view(viewed, +button.value) : button.closest("dialog").close()));

// Going back from a quote. A browser returns to a distance from the top, which is wrong once a picture has opened.

on("click", '.post[id] a.quote[href^="#"]', (link, event) => {
  if (opensElsewhere(event) || link.hash === location.hash) return;
  const post = link.closest(".post");
  history.replaceState({ post: post.id, top: post.getBoundingClientRect().top }, "");
  history.scrollRestoration = "manual";
});

function returnToPost() {
  const { post, top } = history.state ?? {};
  if (post) {
    history.replaceState(null, "");
    scrollBy(0, (document.getElementById(post)?.getBoundingClientRect().top ?? top) - top);
  }
  history.scrollRestoration = "auto";
}

for (const type of ["popstate", "pageshow"]) addEventListener(type, () => requestAnimationFrame(returnToPost));

// Previews of quoted posts

const MARGIN = 8;
const fetched = new Map();
let previewed = null;
let hiding = 0;

async function fetchPage(url) {
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A static page's links are relative to its own folder.
  for (const image of page.images) image.src = new URL(image.getAttribute("src"), url);
  return page;
}

async function quotedPost(link) {
  const [url, id] = link.href.split("#");
  if (link.getAttribute("href").startsWith("#")) return document.getElementById(id);
  if (location.protocol === "file:") return null; // a browser lets no file read another
  if (!fetched.has(url)) fetched.set(url, fetchPage(url).catch(() => null));
  const page = await fetched.get(url);
  return id ? page?.getElementById(id) : page?.querySelector(".post");
}

function hidePreview() {
  clearTimeout(hiding);
  previewed = null;
  document.querySelector(".preview")?.remove();
}

// Put it above or below the link. A post that fits in neither place goes beside it if there is room, and may scroll.
function place(preview, link) {
  const at = link.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const [above, below, beside] = [at.top, clientHeight - at.bottom, clientWidth - at.right].map((gap) => gap - 2 * MARGIN);
  const goesBeside = preview.offsetHeight > Math.max(above, below) && beside >= 400;
  if (goesBeside) preview.style.maxWidth = `${beside}px`;
  preview.style.maxHeight = `${goesBeside ? clientHeight - 2 * MARGIN : Math.max(above, below)}px`;
  const { offsetWidth, offsetHeight } = preview;
  const top = goesBeside || offsetHeight <= Math.ceil(above) ? at.top - offsetHeight - MARGIN : at.bottom + MARGIN;
  const left = goesBeside ? at.right + MARGIN : Math.min(at.left, clientWidth - offsetWidth - MARGIN);
  preview.style.top = `${Math.max(top, MARGIN)}px`;
  preview.style.left = `${Math.max(left, MARGIN)}px`;
  preview.classList.toggle("scrolls", preview.scrollHeight > preview.clientHeight + 1);
}

async function showPreview(link) {
  hidePreview();
  previewed = link;
  const post = await quotedPost(link);
  if (!post || previewed !== link || document.querySelector(".preview")) return;

  const preview = document.importNode(post, true);
  for (const element of [preview, ...preview.querySelectorAll("[id]")]) element.removeAttribute("id");
  preview.removeAttribute("data-message-id");
  preview.classList.add("preview");
  preview.ariaHidden = "true";
  for (const child of preview.children) child.inert = true;
  document.body.append(preview);
  place(preview, link);
}

on("pointerover", "a.quote", (link, event) => event.pointerType !== "touch" && showPreview(link));
on("focusin", "a.quote:focus-visible", showPreview);
for (const type of ["focusout", "click"]) on(type, "a.quote", hidePreview);
on("pointerover", ".preview", () => clearTimeout(hiding));
on("pointerout", "a.quote, .preview", () => {
  clearTimeout(hiding);
  hiding = setTimeout(hidePreview, document.querySelector(".preview.scrolls") ? 300 : 0); // time to reach it
});

// Keys

// Step from the focused or linked post while it is in view, and otherwise from the top of the window.
function step(by) {
  const posts = [...document.querySelectorAll("main .post")];
  const box = (post) => post.getBoundingClientRect();
  const current = document.activeElement.closest(".post") ?? document.querySelector(":target")?.closest(".post");
  let next;
  if (current && box(current).bottom > 0 && box(current).top < innerHeight) next = posts[posts.indexOf(current) + by];
  else next = by > 0 ? posts.find((post) => box(post).top >= 0) : posts.findLast((post) => box(post).top < 0);
  if (!next) return;
  next.tabIndex = -1;
  next.focus({ preventScroll: true });
  next.scrollIntoView();
}

const viewerKeys = {
  ArrowLeft: () => view(viewed, -1),
  ArrowRight: () => view(viewed, 1),
};

const keys = {
  Escape: hidePreview,
  "/": () => document.querySelector("[type=search]")?.select(),
  j: () => step(1),
  k: () => step(-1),
};

document.addEventListener("keydown", (event) => {
  const active = document.querySelector(".viewer[open]") ? viewerKeys : keys;
  if (!Object.hasOwn(active, event.key) || event.target.matches("input, select, textarea, video")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  active[event.key]();
});
