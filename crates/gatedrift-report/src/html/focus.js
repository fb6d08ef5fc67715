// @ts-check
// A link takes the focus to its target, and Back returns it to the link that was followed.
/** @type {Map<string, HTMLElement>} */
const leftBy = new Map();
/** @type {string | undefined} */
let followed;

addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href^='#']");
  if (link instanceof HTMLAnchorElement) {
    leftBy.set(location.hash, link);
    followed = link.hash;
  }
});

addEventListener("hashchange", () => {
  const isForward = followed === location.hash;
  followed = undefined;
  const link = leftBy.get(location.hash);
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (link && !isForward) {
    link.focus();
  } else {
    target?.focus({ preventScroll: true });
  }
});
