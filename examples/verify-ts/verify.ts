// Checks the bytes, links and journals of an Assay bundle or store, following docs/format.md. Any fault throws.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { createDCtx, decompressUsingDict, init } from "@bokuweb/zstd-wasm";
import { blake3 } from "@noble/hashes/blake3.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { Tagged, decode, decodeFirst, encode, rfc8949EncodeOptions } from "cborg";

await init();
const zstd = createDCtx();
const algorithms = { blake3: { hash: blake3, code: "1e" }, sha256: { hash: sha256, code: "12" } };
const decoding = { useMaps: true, rejectDuplicateMapKeys: true, allowUndefined: false, tags: { 42: Tagged.decoder(42) } };
const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");

export type Algorithm = keyof typeof algorithms;
type Item = { digest: string; kind: string; body: Map<string, unknown>; links: string[] };
export type Found = { roots: string[]; heads: string[]; objects: number; sealed: number };

export class Checker {
  private records = new Map<string, boolean>(); // by digest: is it there in the clear?
  private journals = new Map<string, string[]>();
  private wanted: string[] = [];
  constructor(private algorithm: Algorithm) {}

  sum = (bytes: Uint8Array): string => hex(algorithms[this.algorithm].hash(bytes));
  digest = (bytes: Uint8Array): string => `${this.algorithm}:${this.sum(bytes)}`;

  links(value: unknown, depth = 1): string[] {
    assert(typeof value !== "number" || Number.isSafeInteger(value), "a float");
    if (value instanceof Tagged) {
      assert.match(hex(value.value), new RegExp(`^000151${algorithms[this.algorithm].code}20.{64}$`), "a bad link");
      return [`${this.algorithm}:${hex(value.value).slice(10)}`];
    }
    if (!(value instanceof Map || Array.isArray(value))) return [];
    assert(depth <= 64, "too deep");
    const byteKeys = [...value.keys()].filter((key) => key instanceof Uint8Array).map(hex); // the decoder compares only other keys
    assert(new Set(byteKeys).size === byteKeys.length, "a key repeats");
    return (value instanceof Map ? [...value].flat() : value).flatMap((part) => this.links(part, depth + 1));
  }

  object(bytes: Uint8Array, wantedKind?: string): Item {
    const object = decode(bytes, decoding);
    assert(Buffer.from(encode(object, rfc8949EncodeOptions)).equals(bytes), "not canonical");
    const [kind, version, body, salt] = object;
    assert(Array.isArray(object) && (object.length === 3 || (object.length === 4 && salt instanceof Uint8Array && salt.length === 32)), "not an object");
    assert(typeof kind === "string" && kind !== "" && Buffer.byteLength(kind) <= 64 && version === version >>> 0, "a bad kind");
    assert(!wantedKind || (kind === wantedKind && version === 1), `not a ${wantedKind} of version 1`);
    return { digest: this.digest(bytes), kind, body, links: this.links(object) };
  }

  frame(bytes: Uint8Array, kind: string): Item {
    assert(hex(bytes.subarray(-34)) === `5820${this.sum(bytes.subarray(0, -34))}`, "a wrong sum");
    return this.object(bytes.subarray(0, -34), kind);
  }

  record(bytes: Uint8Array): Item {
    const sealed = Buffer.from("\x83\x6cstore.sealed", "latin1").equals(bytes.subarray(0, 14));
    const item = sealed ? this.frame(bytes, "store.sealed") : this.object(bytes);
    if (!sealed) return item;
    assert(this.digest(item.body.get("ciphertext") as Uint8Array) === item.body.get("ciphertext_digest"), "a wrong ciphertext");
    return { ...item, digest: item.body.get("identity") as string };
  }

  /** Takes in a record, or the next entry of a journal. */
  add(item: Item, expected = item.digest): void {
    assert(item.digest === expected, `${expected} has other bytes`);
    if (item.kind !== "store.entry") {
      this.records.set(item.digest, item.kind !== "store.sealed" || this.records.get(item.digest) === true);
      return this.want(item.links);
    }
    const name = item.body.get("journal") as string;
    const entries = this.journals.get(name) ?? [];
    assert(item.body.get("number") === entries.length + 1 && this.links(item.body.get("previous"))[0] === entries.at(-1), `${name} is broken`);
    this.journals.set(name, [...entries, item.digest]);
    this.want(this.links(item.body.get("payload")));
  }

  want = (digests: string[]): void => digests.forEach((digest) => this.wanted.push(digest));

  finish(roots: string[], pinnedHeads: string[]): Found {
    for (const digest of this.wanted) assert(this.records.has(digest), `${digest} is missing`);
    const passed = [...this.journals].map(([name, entries]) => entries.map((digest, i) => `${name}@${i + 1}:${digest}`));
    for (const head of pinnedHeads) assert(passed.flat().includes(head), `no journal passes through ${head}`);
    const sealed = [...this.records.values()].filter((clear) => !clear).length;
    return { roots, heads: passed.map((heads) => heads.at(-1)!), objects: this.records.size, sealed };
  }
}

export function verifyBundle(bytes: Uint8Array, pinnedHeads: string[] = []): Found {
  const magic = Buffer.from(encode("assay-bundle/1"));
  assert(magic.equals(bytes.subarray(0, magic.length)), "not a bundle");
  const items: Uint8Array[] = [];
  for (let rest = bytes.subarray(magic.length); rest.length > 0; ) [items[items.length], rest] = decodeFirst(rest, { strict: true });
  const checker = new Checker(decode(items[0], decoding)[2].get("algorithm"));
  assert(hex(items.pop()!) === checker.sum(bytes.subarray(0, -34)), "a wrong sum");
  const header = checker.object(items[0], "store.bundle");
  const records = items.slice(1).map((item) => checker.record(item));
  assert(new Set(records.map((record) => record.digest)).size === records.length, "an item repeats");
  records.forEach((record) => checker.add(record));
  checker.want(header.links);
  const heads = (header.body.get("heads") as Item["body"][]).filter((head) => head.get("length") !== 0);
  const spelt = heads.map((head) => `${head.get("journal")}@${head.get("length")}:${head.get("digest")}`);
  return checker.finish(checker.links(header.body.get("roots")), [...spelt, ...pinnedHeads]);
}

function addPack(checker: Checker, algorithm: Algorithm, pack: Buffer): void {
  assert(pack.toString("latin1", 0, 8) === "ASSAYPK\x01", "not a pack");
  const [entries, replaced, dictionarySize] = [8, 12, 16].map((at) => pack.readUInt32BE(at));
  const dictionary = pack.subarray(20 + 48 * entries + 32 * replaced).subarray(0, dictionarySize);
  for (let entry = 20; entry < 20 + 48 * entries; entry += 48) {
    const [offset, size, start, length] = [32, 36, 40, 44].map((at) => pack.readUInt32BE(entry + at));
    const [encoding, data] = [pack[offset], pack.subarray(offset + 1, offset + size)];
    assert(encoding <= 2, "an unknown encoding");
    const content = encoding === 0 ? data : decompressUsingDict(zstd, data, encoding === 2 ? dictionary : new Uint8Array());
    checker.add(checker.record(content.subarray(start, start + length)), `${algorithm}:${pack.toString("hex", entry, entry + 32)}`);
  }
}

const foreign = /(^|\/)(\.|(thumbs\.db|desktop\.ini|icon\r|@eadir)(\/|$))|(~|#|:Zone\.Identifier)$/i;

export function verifyStore(dir: string, pinnedHeads: string[] = []): Found {
  const algorithm = decodeFirst(readFileSync(join(dir, "config")))[0][2].algorithm;
  const checker = new Checker(algorithm);
  const keys = readdirSync(dir, { recursive: true, encoding: "utf8" }).map((path) => path.replaceAll(sep, "/"));
  for (const key of keys.filter((key) => !foreign.test(key) && statSync(join(dir, key)).isFile()).sort()) {
    const bytes = readFileSync(join(dir, key));
    if (key === "config") checker.frame(bytes, "store.config");
    if (key.startsWith("journals/")) checker.add(checker.frame(bytes, "store.entry"));
    if (key.startsWith("packs/")) {
      assert(key === `packs/${checker.sum(bytes)}.pack`, `${key} has other bytes`);
      addPack(checker, algorithm, bytes);
    }
    if (key.startsWith("names/")) {
      const { body, links } = checker.frame(bytes, "store.name");
      assert(decodeURIComponent(key) === `names/${body.get("name")}.name`, `${key} holds another name`);
      if (body.has("record")) checker.add(checker.record(body.get("record") as Uint8Array), links[0]);
      checker.want(links);
    }
  }
  return checker.finish([], pinnedHeads);
}
