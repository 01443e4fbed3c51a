// Checks a signature in OpenSSH's SSHSIG format, with Node's own cryptography.
import assert from "node:assert/strict";
import { type JsonWebKey, createHash, createPublicKey, verify } from "node:crypto";

/** Splits bytes into SSH's strings, each of which follows its length. */
function strings(bytes: Buffer): Buffer[] {
  if (bytes.length === 0) return [];
  const end = 4 + bytes.readUInt32BE();
  assert(end <= bytes.length, "a signature is cut short");
  return [bytes.subarray(4, end), ...strings(bytes.subarray(end))];
}

function joined(...parts: Buffer[]): Buffer {
  return Buffer.concat(parts.flatMap((part) => [Buffer.from(part.length.toString(16).padStart(8, "0"), "hex"), part]));
}

const sha = (name: string, bytes: Buffer | string): Buffer => createHash(name).update(bytes).digest();
const url = (bytes: Buffer): string => bytes.toString("base64url");
const unsigned = (integer: Buffer): Buffer => integer.subarray(integer[0] === 0 ? 1 : 0);

function holds(key: Buffer, signature: Buffer, signed: Buffer): boolean {
  const [type, first, second] = strings(key);
  const algorithm = signature.subarray(4, 4 + signature.readUInt32BE()).toString();
  const rest = signature.subarray(4 + algorithm.length);
  const blob = rest.subarray(4, 4 + rest.readUInt32BE());
  if (algorithm.startsWith("sk-")) {
    // A hardware key signs its application, flags and counter too.
    signed = Buffer.concat([sha("sha256", strings(key).at(-1)!), rest.subarray(4 + blob.length), sha("sha256", signed)]);
  }
  const check = (hash: string | null, jwk: JsonWebKey, bytes: Buffer): boolean =>
    verify(hash, signed, { key: createPublicKey({ key: jwk, format: "jwk" }), dsaEncoding: "ieee-p1363" }, bytes);
  if (`${type}` === "ssh-rsa") {
    assert(["rsa-sha2-256", "rsa-sha2-512"].includes(algorithm), "a weak signature");
    return check(`sha${algorithm.slice(-3)}`, { kty: "RSA", e: url(unsigned(first)), n: url(unsigned(second)) }, blob);
  }
  assert(`${type}` === algorithm, "a signature is not of its key's type");
  if (algorithm.includes("ssh-ed25519")) return check(null, { kty: "OKP", crv: "Ed25519", x: url(first) }, blob);
  assert(algorithm.includes("ecdsa-sha2-"), "a key of an unknown type");
  const [bits, size] = [`${first}`.slice(-3), (second.length - 1) / 2];
  const padded = strings(blob).map((integer) => Buffer.concat([Buffer.alloc(size), integer]).subarray(-size));
  const point = { x: url(second.subarray(1, 1 + size)), y: url(second.subarray(1 + size)) };
  return check(bits === "521" ? "sha512" : `sha${bits}`, { kty: "EC", crv: `P-${bits}`, ...point }, Buffer.concat(padded));
}

/** Returns the key, as "type base64", that signed a message in the namespace "assay". */
export function signerOf(armored: string, message: string): string {
  const bytes = Buffer.from(armored.replace(/-----[A-Z ]+-----/g, ""), "base64");
  assert(bytes.toString("latin1", 0, 10) === "SSHSIG\0\0\0\x01", "not an SSH signature");
  const [key, namespace, reserved, hash, signature] = strings(bytes.subarray(10));
  assert(`${namespace}` === "assay" && ["sha256", "sha512"].includes(`${hash}`), "a signature for another purpose");
  const signed = Buffer.concat([Buffer.from("SSHSIG"), joined(namespace, reserved, hash, sha(`${hash}`, message))]);
  assert(holds(key, signature, signed), `a signature does not cover ${message}`);
  return `${strings(key)[0]} ${key.toString("base64")}`;
}

export const fingerprint = (key: string): string => `SHA256:${sha("sha256", Buffer.from(key.split(" ")[1], "base64")).toString("base64").replace(/=+$/, "")}`;
