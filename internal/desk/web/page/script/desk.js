// The page is a plain form, which can be signed without scripts.
// They add the keys, the repository, and the keeping of answers as they are typed.

import { all, around } from "./dom.js";
import { startFix } from "./fix.js";
import { startKeys } from "./keys.js";
import { startRepository } from "./repository.js";
import { startUnsigned } from "./unsigned.js";

const [form] = all(HTMLFormElement, "#verdict");
const [repository] = all(HTMLElement, "#repository");
const isFix = document.querySelector(".question") !== null;

startUnsigned(form);
startKeys([...(repository ? [startRepository(repository)] : []), ...(isFix ? [startFix(form)] : [])]);

// A jump within the page is no step of its history, where it would close the repository.
document.addEventListener("click", (event) => {
  const link = around(event.target, "a[href^='#']");
  if (!(link instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  const [part] = all(HTMLElement, link.hash);
  part?.scrollIntoView();
  part?.focus();
});

const [queue] = all(HTMLElement, "#queue");
const [current] = all(HTMLElement, "[aria-current]");
if (current) queue.scrollTop = current.offsetTop - queue.clientHeight / 3;
