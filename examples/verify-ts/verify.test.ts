import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { decodeFirst, encode } from "cborg";
import { type Algorithm, Checker, verifyBundle, verifyStore } from "./verify.js";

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
