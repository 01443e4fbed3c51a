import { readFileSync, statSync } from "node:fs";
import { checkRates } from "./rates.js";
import { checkSignatures } from "./signatures.js";
import { readBundle, readStore } from "./verify.js";

const [path, ...heads] = process.argv.slice(2);
if (path === undefined) {
  console.error("usage: node dist/main.js BUNDLE|STORE [HEAD...]");
  process.exit(2);
}
try {
  const checker = statSync(path).isDirectory() ? readStore(path) : readBundle(readFileSync(path));
  const found = checker.finish(heads);
  const signers = checkSignatures(checker);
  const results = Object.fromEntries(checker.all("result").map((result) => [result, checkRates(checker, result)]));
  console.log(JSON.stringify({ ...found, signers, results }, null, 2));
} catch (fault) {
  // Quoting keeps text from the file from acting on the terminal.
  console.error(`NOT VERIFIED: ${JSON.stringify((fault as Error).message)}`);
  process.exit(1);
}
