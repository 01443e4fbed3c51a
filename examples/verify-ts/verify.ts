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
  private records = new Map<string, Item>(); // by digest; in the clear if it is there so
  private journals = new Map<string, Item[]>();
  private wanted: string[] = [];
  /** The forms in which plain values were stored, so that they can be hashed again. */
  private stored = new WeakMap<object, unknown>();
  private bodies = new Map<string, unknown>();
  roots: string[] = [];
  heads: string[] = [];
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
      if (item.kind !== "store.transient" && !this.has(item.digest)) this.records.set(item.digest, item);
      return this.want(item.links);
    }
    const name = item.body.get("journal") as string;
    const entries = this.journals.get(name) ?? [];
    assert(item.body.get("number") === entries.length + 1 && this.links(item.body.get("previous"))[0] === entries.at(-1)?.digest, `${name} is broken`);
    this.journals.set(name, [...entries, item]);
    this.want(this.links(item.body.get("payload")));
  }

  want = (digests: string[]): void => digests.forEach((digest) => this.wanted.push(digest));

  finish(pinnedHeads: string[] = []): Found {
    for (const digest of this.wanted) assert(this.records.has(digest), `${digest} is missing`);
    const passed = [...this.journals].map(([name, entries]) => entries.map(({ digest }, i) => `${name}@${i + 1}:${digest}`));
    for (const head of [...this.heads, ...pinnedHeads]) assert(passed.flat().includes(head), `no journal passes through ${head}`);
    const sealed = [...this.records.values()].filter((item) => item.kind === "store.sealed").length;
    return { roots: this.roots, heads: passed.map((heads) => heads.at(-1)!), objects: this.records.size, sealed };
  }

  /** Reports whether an object is there in the clear. */
  has = (digest: string): boolean => (this.records.get(digest)?.kind ?? "store.sealed") !== "store.sealed";

  all = (kind: string): string[] => [...this.records.values()].filter((item) => item.kind === kind).map((item) => item.digest);

  /** Returns an object's body, with plain objects for maps and digests for links. */
  get<T>(digest: string, kind: string): T {
    const item = this.records.get(digest);
    assert(item?.kind === kind, `the ${kind} ${digest} is missing, sealed or withheld`);
    if (!this.bodies.has(digest)) {
      const parts = this.links(item.body.get("store.parts")).map((part) => this.get<{ data: Uint8Array }>(part, "store.part").data);
      this.bodies.set(digest, this.plain(parts.length > 0 ? this.object(Buffer.concat(parts), kind).body : item.body));
    }
    return this.bodies.get(digest) as T;
  }

  private plain(value: unknown): unknown {
    if (value instanceof Tagged) return this.links(value)[0];
    if (Array.isArray(value)) return value.map((part) => this.plain(part));
    if (!(value instanceof Map)) return value;
    const object = Object.fromEntries([...value].map(([key, part]) => [key, this.plain(part)]));
    this.stored.set(object, value);
    return object;
  }

  /** Returns the digest of an object whose fields all come from get. */
  digestOf(kind: string, body: object): string {
    const fields = Object.entries(body).map(([key, value]): [string, unknown] => [key, this.stored.get(value) ?? value]);
    return this.digest(encode([kind, 1, new Map(fields)], rfc8949EncodeOptions));
  }

  ledger = (): { previous?: string; payload: string }[] =>
    (this.journals.get("ledger") ?? []).map(({ body }) => ({ previous: this.links(body.get("previous"))[0], payload: this.links(body.get("payload"))[0] }));
}

export function readBundle(bytes: Uint8Array): Checker {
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
  checker.heads = heads.map((head) => `${head.get("journal")}@${head.get("length")}:${head.get("digest")}`);
  checker.roots = checker.links(header.body.get("roots"));
  return checker;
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
    const item = checker.record(content.subarray(start, start + length));
    const sum = item.digest.slice(algorithm.length + 1);
    const filedUnder = item.kind === "store.mark" ? checker.sum(Buffer.from(item.body.get("topic") as string)).slice(0, 16) + sum.slice(16) : sum;
    assert(filedUnder === pack.toString("hex", entry, entry + 32), `${item.digest} has other bytes than its index says`);
    checker.add(item);
  }
}

const foreign = /(^|\/)(\.|(thumbs\.db|desktop\.ini|icon\r|@eadir)(\/|$))|(~|#|:Zone\.Identifier)$/i;

export function readStore(dir: string): Checker {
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
  return checker;
}
