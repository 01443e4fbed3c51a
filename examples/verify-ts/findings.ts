// Gives a finding its families, its places and its push, following "The four rates" in docs/format.md.
import type { Change, Finding, Lines, Method, Place, Site, Table, Vocabulary } from "./records.js";

export function familiesOf(finding: Finding, vocabulary: Vocabulary, armRules: Table<string> = {}): string[] {
  const { families = {}, rules = {}, consequences = {}, together = {}, max_families = Infinity } = vocabulary;
  const own = <T>(table: Table<T>, key = ""): T[] | undefined => (Object.hasOwn(table, key) ? table[key] : undefined);
  const listed = own(rules, finding.rule) ?? own(armRules, finding.rule);
  if (listed !== undefined) return new Set(listed).size > max_families ? [] : listed;
  if (own(families, finding.family) !== undefined) return [finding.family!];
  const has = (cwe: number): boolean => finding.cwes.includes(cwe);
  const named = Object.keys(families).filter((family) => families[family]!.some(has) || (own(together, family)?.length && together[family]!.every(has)));
  const leadsTo = (cause: string, effect: string): boolean => own(consequences, cause)?.includes(effect) ?? false;
  const kept = named.filter((family) => !named.some((other) => leadsTo(other, family) && !leadsTo(family, other)));
  return Math.min(kept.length, finding.cwes.length) > max_families ? [] : kept;
}

function placesOf(finding: Finding, { match }: Method): Place[] {
  return [finding, ...(finding.also ?? []).filter((place) => match === "any-location-or-flow" || (match !== undefined && !place.flow))];
}

const overlaps = (ranges: Lines[] = [], start: number, end: number): boolean => ranges.some((lines) => lines.start <= end && start <= lines.end);

const inSite = ({ path, line }: Place, site: Site): boolean =>
  path === site.path && site.start_line <= line && line <= site.end_line && !overlaps(site.except, line, line);

export const isAt = (finding: Finding, sites: Site[], method: Method): boolean =>
  placesOf(finding, method).some((place) => sites.some((site) => inSite(place, site)));

export const likeness = (finding: Finding, path = finding.path): string => JSON.stringify([finding.rule, path, finding.fingerprint ?? finding.message]);

/** Returns those of one roll's findings that belong to the push. */
export function attributed(findings: Finding[], base: Finding[], changes: Change[], method: Method): Finding[] {
  const changeTo = (place: Place): Change | undefined => changes.find((change) => change.path === place.path);
  const inFunction = (f: Finding): boolean => placesOf(f, method).some((place) => changeTo(place)?.functions?.some((site) => inSite(place, site)));
  const onLine = (f: Finding): boolean =>
    placesOf(f, method).some((place) => place.line > 0 && overlaps(changeTo(place)?.lines, place.line, Math.max(place.line, place.end_line ?? 0)));
  if (method.attribution === "changed-function") return findings.filter(inFunction);
  if (method.attribution === "changed-line") return findings.filter(onLine);

  const closeness = (f: Finding): number => (onLine(f) ? 2 : inFunction(f) ? 1 : 0);
  const inOrder = findings.toSorted((a, b) => closeness(a) - closeness(b) || Buffer.compare(Buffer.from(a.path), Buffer.from(b.path)) || a.line - b.line);
  const inBase = (f: Finding): string => likeness(f, changeTo(f) === undefined ? f.path : (changeTo(f)!.base_path ?? ""));
  const linesOf = (alike: Finding[]): number[] => [...new Set(alike.map((f) => f.line))];
  return findings.filter((f) => {
    const accountedFor = linesOf(base.filter((old) => likeness(old) === inBase(f))).length;
    return linesOf(inOrder.filter((other) => inBase(other) === inBase(f))).indexOf(f.line) >= accountedFor;
  });
}
