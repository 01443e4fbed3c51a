import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { decodeFirst, encode } from "cborg";
import { checkRates } from "./rates.js";
import type { Event, Observation, Result } from "./records.js";
import { checkSignatures } from "./signatures.js";
import { signerOf } from "./sshsig.js";
import { type Algorithm, Checker, type Found, readBundle, readStore } from "./verify.js";

const verifyBundle = (bytes: Uint8Array, heads?: string[]): Found => readBundle(bytes).finish(heads);
const verifyStore = (dir: string, heads?: string[]): Found => readStore(dir).finish(heads);

type Vector = { about: string; hex: string; digests: Partial<Record<Algorithm, string>>; links: string[] };
type Audit = { objects: number; sealed: number; ledger: string };
type Pins = { store: Audit; bundles: Record<string, Audit & { root: string }> };

const testdata = "../../internal/compat/testdata";
const versions = readdirSync(testdata).filter((name) => /^v\d+$/.test(name));
const readJSON = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));
const pinsOf = (version: string): Pins => readJSON(join(testdata, version, "pins.json"));

test("the vectors", () => {
  const vectors = readJSON<Vector[]>("../../docs/format-vectors.json");
  assert(vectors.length > 0);
  for (const algorithm of ["blake3", "sha256"] as const) {
    for (const vector of vectors) {
      const read = () => new Checker(algorithm).record(Buffer.from(vector.hex, "hex"));
      if (vector.digests[algorithm] === undefined) assert.throws(read, `${vector.about}, under ${algorithm}`);
      else assert.deepEqual([read().digest, read().links], [vector.digests[algorithm], vector.links], vector.about);
    }
  }
});

for (const version of versions) {
  const pins = pinsOf(version);
  test(`${version}/store`, () => {
    const { objects, sealed, ledger } = pins.store;
    assert.deepEqual(verifyStore(join(testdata, version, "store"), [ledger]), { roots: [], heads: [ledger], objects, sealed });
  });
  for (const [name, want] of Object.entries(pins.bundles)) {
    test(`${version}/${name}`, () => {
      const found = verifyBundle(readFileSync(join(testdata, version, name)));
      assert.deepEqual([found.roots[0], found.heads, found.sealed], [want.root, [want.ledger], want.sealed]);
      assert(found.objects > 0);
    });
  }
}

const flip = (bytes: Uint8Array): Uint8Array => bytes.map((byte, i) => (i === bytes.length - 1 ? byte ^ 1 : byte));

test("a tampered bundle is refused, even with its closing sum made right", () => {
  const bundle = readFileSync(join(testdata, "v1", "held.bundle"));
  const items: Uint8Array[] = [];
  for (let rest: Uint8Array = bundle; rest.length > 0; ) [items[items.length], rest] = decodeFirst(rest);
  items.pop();
  const pack = (items: Uint8Array[]): Uint8Array => {
    const body = Buffer.concat(items.map((item) => encode(item)));
    return Buffer.concat([body, encode(Buffer.from(new Checker("blake3").sum(body), "hex"))]);
  };
  const ofKind = (kind: string): number => items.findIndex((item, i) => i > 1 && Buffer.from(item).indexOf(kind) === 2);
  const [root, envelope, entry] = ["blind-manifest", "store.sealed", "store.entry"].map(ofKind);
  const lastEntry = ofKind("blind-manifest") - 1;
  assert.deepEqual(pack(items), bundle);

  assert.throws(() => verifyBundle(flip(bundle)), /a wrong sum/);
  assert.throws(() => verifyBundle(bundle.subarray(0, 1000)));
  assert.throws(() => verifyBundle(pack(items.with(root, flip(items[root])))), /is missing/);
  assert.throws(() => verifyBundle(pack(items.with(envelope, flip(items[envelope])))), /a wrong sum/);
  assert.throws(() => verifyBundle(pack(items.toSpliced(envelope, 1))), /is missing/);
  assert.throws(() => verifyBundle(pack([...items, items[root]])), /repeats/);
  assert.throws(() => verifyBundle(pack(items.toSpliced(entry, 1))), /ledger is broken/);
  assert.throws(() => verifyBundle(pack(items.toSpliced(lastEntry, 1))), /no journal passes through/);
  assert.throws(() => verifyBundle(bundle, [pinsOf("v1").store.ledger.replace(/@\d+/, "@1")]), /no journal passes through/);
});

test("a tampered store is refused", (t) => {
  const dir = mkdtempSync(join(tmpdir(), "assay-"));
  t.after(() => rmSync(dir, { recursive: true }));
  cpSync(join(testdata, "v1", "store"), dir, { recursive: true });
  for (const litter of ["journals/Thumbs.db", "names/a.name~", "packs/.DS_Store"]) writeFileSync(join(dir, litter), "x");
  verifyStore(dir);
  const refused = (folder: string, change: (bytes: Uint8Array) => Uint8Array | null, message: RegExp): void => {
    const file = join(dir, folder, readdirSync(join(dir, folder)).sort().at(-1)!);
    const [original, changed] = [readFileSync(file), change(readFileSync(file))];
    if (changed === null) rmSync(file);
    else writeFileSync(file, changed);
    assert.throws(() => verifyStore(dir, [pinsOf("v1").store.ledger]), message);
    writeFileSync(file, original);
  };
  refused("packs", flip, /has other bytes/);
  refused("names/receipts", flip, /a wrong sum/);
  refused("journals/ledger", flip, /a wrong sum/);
  refused("journals/ledger", () => null, /no journal passes through/);
  rmSync(join(dir, "packs"), { recursive: true });
  assert.throws(() => verifyStore(dir), /is missing/);
});

test("the signatures and the rates of the released store", () => {
  const checker = readStore(join(testdata, "v1", "store"));
  assert(Object.keys(checkSignatures(checker)).length >= 2);
  assert(checker.all("result").length >= 2);
  for (const result of checker.all("result")) assert(Object.keys(checkRates(checker, result)).length > 0);
});

// These change what a checker has read, as if a forger had made every digest right.
const admission = (): Checker => readBundle(readFileSync(join(testdata, "v1", "admission.bundle")));

test("a rate that the observations do not give is refused", () => {
  const flattered = admission();
  flattered.get<Result>(flattered.roots[0], "result").arms[0].scorecard.scopes![0].false_alarms.of++;
  assert.throws(() => checkRates(flattered, flattered.roots[0]), /give other rates/);

  const silenced = admission();
  for (const digest of silenced.all("observation")) delete silenced.get<Observation>(digest, "observation").findings;
  assert.throws(() => checkRates(silenced, silenced.roots[0]), /give other rates/);
});

test("a changed statement, and a signer who is not on the roster, are refused", () => {
  const forged = (change: (opened: NonNullable<Event["opened"]>) => void): Checker => {
    const checker = admission();
    change(checker.ledger().map(({ payload }) => checker.get<Event>(payload, "event")).find((event) => event.opened)!.opened!);
    return checker;
  };
  assert.throws(() => checkSignatures(forged((opened) => (opened.producer!.review!.subject = opened.producer!.digest))), /of another review/);
  assert.throws(() => checkSignatures(forged((opened) => (opened.producer!.digest = opened.origin!))), /does not cover/);
  assert.throws(() => checkSignatures(forged((opened) => (opened.review!.roster = ""))), /not on its roster/);
});

test("signatures that ssh-keygen makes", (t) => {
  const dir = mkdtempSync(join(tmpdir(), "assay-"));
  t.after(() => rmSync(dir, { recursive: true }));
  for (const [type, bits] of [["ed25519", "256"], ["rsa", "2048"], ["ecdsa", "256"], ["ecdsa", "384"], ["ecdsa", "521"]]) {
    const key = join(dir, type + bits);
    execFileSync("ssh-keygen", ["-q", "-t", type, "-b", bits, "-N", "", "-C", "", "-f", key]);
    const sign = (namespace: string): string => `${execFileSync("ssh-keygen", ["-q", "-Y", "sign", "-n", namespace, "-f", key], { input: "a digest" })}`;
    assert.equal(signerOf(sign("assay"), "a digest"), readFileSync(`${key}.pub`, "utf8").trim());
    assert.throws(() => signerOf(sign("assay"), "another"), /does not cover/);
    assert.throws(() => signerOf(sign("git"), "a digest"), /another purpose/);
  }
});
