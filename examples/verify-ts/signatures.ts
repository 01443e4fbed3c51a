// Checks who signed what in the ledger, following "The ledger" and "Authors and owners" in docs/format.md.
import assert from "node:assert/strict";
import type { Action, Event, Signed } from "./records.js";
import { fingerprint, signerOf } from "./sshsig.js";
import type { Checker } from "./verify.js";

/** The number of signatures by each key, under its fingerprint. */
export type Signers = Record<string, number>;

const lists = (roster: string, key: string): boolean =>
  roster.split("\n").some((line) => !line.trim().startsWith("#") && ` ${line.trim().split(/\s+/).join(" ")} `.includes(` ${key} `));

function keyOf(checker: Checker, signed: Signed): string {
  const key = signerOf(signed.signature, signed.digest);
  if (signed.review === undefined) return key;
  assert(checker.digestOf("review", signed.review) === signed.digest, "a signature is of another review than the one beside it");
  assert(signed.review.reviewer.key === key && signed.review.topic === signed.topic, "a review names another signer or topic");
  return key;
}

export function checkSignatures(checker: Checker): Signers {
  const signers: Signers = {};
  const opened = new Map<string | undefined, Action>();
  const registered = new Map<string | undefined, Action>();
  checker.ledger().forEach(({ previous, payload }, i) => {
    const event = checker.get<Event>(payload, "event");
    const [name, action] = Object.entries(event).find(([key, value]) => key !== "author" && typeof value === "object") as [string, Action];
    const where = `ledger entry ${i + 1} (${name})`;
    if (name === "opened") opened.set(action.name, action);
    if (name === "registered") registered.set(action.registration, action);
    const registration = registered.get(action.registration);
    const population = opened.get(action.name ?? action.collection ?? registration?.collection);

    for (const signed of [action.producer, action.statement, ...(action.statements ?? []), event.author]) {
      if (signed === undefined) continue;
      const key = keyOf(checker, signed);
      const roster = signed.topic === "terms" ? (population?.parties?.owners ?? "") : population?.review!.roster;
      assert(roster === undefined || lists(roster, key), `${where} is signed by a key that is not on its roster`);
      const within = signed.review?.within;
      assert(within === undefined || within === population?.origin || within === action.registration, `${where} has a signature that was made for another`);
      signers[fingerprint(key)] = (signers[fingerprint(key)] ?? 0) + 1;
    }

    const { author, ...unsigned } = event;
    if (author !== undefined) {
      assert(author.topic === "event" && author.review?.subject === checker.digestOf("event", unsigned), `${where} is not what its author signed`);
      assert(event.after === previous, `${where} was signed for another place`);
    }
    if (population?.parties === undefined) return;
    const ofAdmission = registration?.grade === "admission";
    if (name === "frozen" || name === "spent" || (name === "registered" && ofAdmission)) {
      assert(author?.review?.reviewer.key === population.review!.producer.key, `${where} is not signed by the producer`);
    }
    if (name === "observed" || name === "demoted" || (name === "scored" && ofAdmission)) assert(author, `${where} has no author`);
  });
  return signers;
}
