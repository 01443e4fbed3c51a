// Computes a result's rates again, following "The four rates" in docs/format.md.
import assert from "node:assert/strict";
import { attributed, familiesOf, isAt, likeness } from "./findings.js";
import type * as R from "./records.js";
import type { Checker } from "./verify.js";

/** A set of rolls, as bits. */
type Rolls = bigint;
const size = (rolls: Rolls): number => rolls.toString(2).replaceAll("0", "").length;
const largest = (sets: Rolls[], without: Rolls = 0n): number => Math.max(0, ...sets.map((rolls) => size(rolls & ~without)));

type Sighting = { finding: R.Finding; roll: Rolls; families: string[]; attributed: boolean };
type Scan = { groups: Sighting[][]; open: Rolls };
type PairReading = { sure: Rolls[]; possible: Rolls[]; raised: Rolls; doubted: Rolls };
type PushReading = { alarms: Rolls; possible: Rolls };
type Share = { sure: number; possible: number };

const rollsOf = (sightings: Sighting[]): Rolls => sightings.reduce((rolls, sighting) => rolls | sighting.roll, 0n);
const keyOf = (f: R.Judgment["finding"]): string => JSON.stringify([f.rule, f.path, f.line]);
const nameOf = (scope: R.Scope): string => `${scope.family}/${scope.ecosystem}`;

/** One arm's answers. */
class Reader {
  private observations = new Map<string, R.Observation>();
  private judgments: R.Judgment[];
  arm: R.Arm;

  constructor(private checker: Checker, private method: R.Method, result: R.Result, scored: R.ArmResult) {
    this.arm = checker.get<R.Arm>(scored.arm!, "arm");
    const bare = result.bare !== undefined && checker.has(result.bare) ? checker.get<R.BareAnswers>(result.bare, "bare-answers").answers : [];
    const standIns = new Map(bare.map((answer) => [answer.observation, answer.bare]));
    for (const digest of scored.observations ?? []) {
      const observation = checker.get<R.Observation>(checker.has(digest) ? digest : (standIns.get(digest) ?? digest), "observation");
      const slot = `${observation.case} ${observation.roll}`;
      assert(observation.arm === scored.arm && !this.observations.has(slot), `${digest} repeats a roll, or is another arm's`);
      this.observations.set(slot, observation);
    }
    const reviews = (result.judgments ?? []).map((digest) => checker.get<R.Review>(digest, "review"));
    this.judgments = reviews.filter((review) => scored.observations?.includes(review.subject)).map((review) => review.judgment!);
  }

  private scan(of: string): Scan {
    const { changes } = this.checker.get<R.Case>(of, "case");
    const groups = new Map<string, Sighting[]>();
    let open = 0n;
    for (let number = 1; number <= this.method.rolls; number++) {
      const [roll, observation] = [1n << BigInt(number), this.observations.get(`${of} ${number}`)];
      if (observation?.state !== "completed") {
        open |= roll;
        continue;
      }
      const ours = new Set(attributed(observation.findings ?? [], observation.base_findings ?? [], changes, this.method));
      for (const finding of observation.findings ?? []) {
        const sighting = { finding, roll, families: familiesOf(finding, this.method.vocabulary, this.arm.rules), attributed: ours.has(finding) };
        groups.set(keyOf(finding), [...(groups.get(keyOf(finding)) ?? []), sighting]);
      }
    }
    return { groups: [...groups.values()], open };
  }

  pair(positive: R.Positive, { scope, sites, fixed_sites }: R.Label): PairReading {
    const callOn = (role: string, [{ finding }]: Sighting[]): string | undefined =>
      this.judgments.find((j) => j.case === positive.id && j.role === role && nameOf(j.scope) === nameOf(scope) && keyOf(j.finding) === keyOf(finding))?.call;
    const at = (group: Sighting[], where: R.Site[]): Sighting[] => group.filter(({ finding }) => isAt(finding, where, this.method));
    const ofFamily = (group: Sighting[]): Sighting[] => group.filter(({ families }) => families.includes(scope.family));

    const vulnerable = this.scan(positive.vulnerable);
    const reading: PairReading = { sure: [], possible: [vulnerable.open], raised: 0n, doubted: 0n };
    for (const group of vulnerable.groups) {
      const call = callOn("vulnerable", group);
      if (call === "overturn") continue;
      const matched = rollsOf(call === "credit" ? group : ofFamily(at(group, sites)).filter((sighting) => sighting.attributed));
      reading.possible.push(matched | vulnerable.open);
      if (call !== undefined || !this.method.require_judgment) reading.sure.push(matched);
    }

    const credited = vulnerable.groups.filter((group) => callOn("vulnerable", group) === "credit");
    const repeats = (group: Sighting[], earlier: Sighting[]): boolean =>
      likeness(group[0].finding) === likeness(earlier[0].finding) ||
      (group[0].finding.rule === earlier[0].finding.rule && at(group, fixed_sites).length > 0 && at(earlier, sites).length > 0);
    const fixed = this.scan(positive.fixed);
    for (const group of fixed.groups) {
      const call = callOn("fixed", group);
      if (call === "overturn") continue;
      reading.raised |= rollsOf(call === "credit" || credited.some((earlier) => repeats(group, earlier)) ? group : ofFamily(at(group, fixed_sites)));
    }
    return { ...reading, doubted: reading.raised | fixed.open };
  }

  push(of: string, family: string): PushReading {
    const { groups, open } = this.scan(of);
    const alarms = rollsOf(groups.flat().filter((sighting) => sighting.attributed && sighting.families.includes(family)));
    return { alarms, possible: alarms | open };
  }
}

function rate(shares: Share[], { rolls, ships_as_rolls }: R.Method): R.Rate {
  const most = ships_as_rolls ? 1 : rolls;
  const sum = (part: keyof Share): number => shares.reduce((total, share) => total + Math.min(share[part], most), 0);
  return { count: sum("sure"), of: shares.length, unknown: sum("possible") - sum("sure"), rolls: shares.length > 0 ? most : 0 };
}

function precision(recall: R.Rate, alarms: R.Rate): R.Rate {
  const [unknown, rolls] = [recall.unknown + alarms.unknown, recall.rolls];
  const flagged = recall.count + alarms.count + unknown;
  if (recall.of === 0 || alarms.of === 0 || flagged === 0) return { count: 0, of: 0, unknown: 0, rolls: 0 };
  const optional = { unknown_hits: recall.unknown, unknown_alarms: alarms.unknown, few_pairs: recall.of < 3 };
  return {
    count: recall.count,
    unknown,
    ...(flagged % rolls === 0 ? { of: flagged / rolls, rolls } : { of: flagged, rolls: 1, pooled: rolls }),
    ...Object.fromEntries(Object.entries(optional).filter(([, value]) => value)),
  };
}

function ratesOf(readers: Reader[], rule: R.Combination["rule"], scope: R.Scope, population: R.Population, method: R.Method): R.Rates {
  const join = (a: Rolls, b: Rolls): Rolls => (rule === "all-of" ? a & b : a | b);
  const joinSets = (these: Rolls[], those: Rolls[]): Rolls[] => [...new Set(rule === "all-of" ? these.flatMap((a) => those.map((b) => a & b)) : [...these, ...those])];
  const pairs = population.positives.flatMap((positive) =>
    positive.labels.filter((label) => nameOf(label.scope) === nameOf(scope)).map((label) =>
      readers.map((reader) => reader.pair(positive, label)).reduce((a, b) => ({
        sure: joinSets(a.sure, b.sure), possible: joinSets(a.possible, b.possible), raised: join(a.raised, b.raised), doubted: join(a.doubted, b.doubted),
      }))));
  const pushes = population.ordinary.filter((push) => push.ecosystem === scope.ecosystem).map((push) =>
    readers.map((reader) => reader.push(push.case, scope.family)).reduce((a, b) => ({ alarms: join(a.alarms, b.alarms), possible: join(a.possible, b.possible) })));
  const spoilt = (rolls: Rolls): Rolls => (method.ships_as_rolls && rolls !== 0n ? ~0n : rolls);

  const recall = rate(pairs.map((pair) => ({ sure: largest(pair.sure), possible: largest(pair.possible) })), method);
  const false_alarms = rate(pushes.map((push) => ({ sure: size(push.alarms), possible: size(push.possible) })), method);
  const correct = pairs.map((pair) => ({ sure: largest(pair.sure, spoilt(pair.doubted)), possible: largest(pair.possible, spoilt(pair.raised)) }));
  return { recall, false_alarms, precision: precision(recall, false_alarms), pair_correctness: rate(correct, method) };
}

/** The rates of each arm and combination, by scope. */
export type Recomputed = Record<string, Record<string, R.Rates>>;

/** Computes the four rates of a result, and throws unless they are those that it states. */
export function checkRates(checker: Checker, digest: string): Recomputed {
  const result = checker.get<R.Result>(digest, "result");
  const { method, population: pinned, arms, combinations = [] } = checker.get<R.Registration>(result.registration, "registration");
  const population = checker.get<R.Population>(pinned, "population");
  const events = checker.ledger().map(({ payload }) => checker.get<R.Event>(payload, "event"));
  assert(events.some((event) => event.scored?.result === digest), "the ledger does not record the result");
  for (const judgment of result.judgments ?? []) assert(events.some((event) => event.judged?.statement?.digest === judgment), `nobody signed ${judgment}`);

  const readers = arms.map((arm) => new Reader(checker, method, result, result.arms.find((scored) => scored.arm === arm)!));
  const claimed = method.scopes ?? population.positives.flatMap((positive) => positive.labels.map((label) => label.scope));
  const scopesOf = ({ arm }: Reader): R.Scope[] => claimed.filter((scope) => arm.ecosystems?.includes(scope.ecosystem) ?? true);
  const alone = readers.map(({ arm: { name } }): R.Combination => ({ name, rule: "any-of", of: [name] }));
  const recomputed = [...alone, ...combinations].map(({ name, rule, of }) => {
    const members = readers.filter((reader) => of.includes(reader.arm.name) && scopesOf(reader).length > 0);
    const scopes = new Map(members.flatMap(scopesOf).map((scope) => [nameOf(scope), scope]));
    return [name, Object.fromEntries([...scopes].map(([key, scope]) => [key, ratesOf(members, rule, scope, population, method)]))];
  });
  const stated = result.arms.map(({ name, scorecard: { scopes = [] } }) => [
    name,
    Object.fromEntries(scopes.map(({ recall, false_alarms, precision, pair_correctness, ...scope }) => [nameOf(scope), { recall, false_alarms, precision, pair_correctness }])),
  ]);
  for (const [name, rates] of stated) {
    assert.deepEqual(Object.fromEntries(recomputed)[name as string], rates, `the observations of ${name} give other rates than the result states`);
  }
  assert(stated.length === recomputed.length, "the result does not have the registered arms");
  return Object.fromEntries(recomputed);
}
