import { readFileSync, statSync } from "node:fs";
import { verifyBundle, verifyStore } from "./verify.js";

const [path, ...heads] = process.argv.slice(2);
if (path === undefined) {
  console.error("usage: node dist/main.js BUNDLE|STORE [HEAD...]");
  process.exit(2);
}
try {
  const found = statSync(path).isDirectory() ? verifyStore(path, heads) : verifyBundle(readFileSync(path), heads);
  console.log(JSON.stringify(found, null, 2));
} catch (fault) {
  // Quoting keeps text from the file from acting on the terminal.
  console.error(`NOT VERIFIED: ${JSON.stringify((fault as Error).message)}`);
  process.exit(1);
}
