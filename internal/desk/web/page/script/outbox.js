// Carries unsigned answers to the desk. They are sealed first, and wait in the browser's
// storage until the desk has them, so neither a closed tab nor a stopped command loses any.

const { outbox = "", outboxKey = "" } = document.body.dataset;

/** @param {string} base64 */
const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
/** @param {number[]} bytes */
const base64Of = (bytes) => btoa(bytes.map((byte) => String.fromCharCode(byte)).join(""));

const key = crypto.subtle.importKey("raw", bytesOf(outboxKey), "AES-GCM", false, ["encrypt"]);

/** The desk is not there, or another has taken its place. */
export class Stopped extends Error {}

/**
 * @param {string} path
 * @param {RequestInit} [request]
 * @returns {Promise<void>}
 */
export async function askDesk(path, request) {
  const response = await fetch(path, request).catch(() => null);
  if (response === null || response.status === 403) throw new Stopped();
  if (!response.ok) throw new Error(await response.text());
}

/**
 * @param {string} slot
 * @param {string} answers
 */
async function store(slot, answers) {
  const encoder = new TextEncoder();
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv, additionalData: encoder.encode(slot) }, await key, encoder.encode(answers));
  localStorage.setItem(outbox + slot, base64Of([...iv, ...new Uint8Array(sealed)]));
}

/** @returns {Promise<number>} how many were sent */
async function sendAll() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(outbox));
  for (const name of names) {
    const sealed = localStorage.getItem(name);
    if (sealed === null) continue; // another tab sent it
    await askDesk(`unsigned/${name.slice(outbox.length)}`, { method: "PUT", body: bytesOf(sealed) });
    if (localStorage.getItem(name) === sealed) localStorage.removeItem(name);
  }
  return names.length;
}

// Each of these runs one step at a time, so that older answers never overtake newer ones.
let storing = Promise.resolve();
let sending = Promise.resolve(0);

/**
 * @param {string} slot
 * @param {string} answers
 */
export function post(slot, answers) {
  const step = () => store(slot, answers);
  storing = storing.then(step, step);
}

/** @returns {Promise<number>} how many were waiting, once the desk has them all */
export function deliver() {
  const step = () => storing.then(sendAll);
  sending = sending.then(step, step);
  return sending;
}

/**
 * @param {string} slot
 * @param {() => void} listener is called when another tab posts answers for it
 */
export function onPostedElsewhere(slot, listener) {
  addEventListener("storage", ({ key, newValue }) => key === outbox + slot && newValue !== null && listener());
}

/** @param {string} slot whose answers have been signed or given up */
export function withdraw(slot) {
  localStorage.removeItem(outbox + slot);
}
