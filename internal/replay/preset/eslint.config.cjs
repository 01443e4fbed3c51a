// @ts-check
// Every rule of eslint-plugin-security, over JavaScript of any age and TypeScript.
"use strict";

/** @typedef {import("eslint").Linter.ParserOptions} Options */
/** @typedef {import("eslint").Linter.ESLintParseResult} Parsed */

const { ASSAY_ESLINT = "", ASSAY_ESLINT_PLUGIN = "", ASSAY_ESLINT_PARSER = "" } = process.env;

/** @type {(name: string, from: string) => string} */
const locate = (name, from) => require.resolve(name, { paths: [from] });

/** @type {import("eslint").ESLint.Plugin} */
const security = require(ASSAY_ESLINT_PLUGIN);
const espree = require(locate("espree", ASSAY_ESLINT));
const typescriptParser = locate("@typescript-eslint/parser", ASSAY_ESLINT_PARSER);

/**
 * Loads the TypeScript parser, which is slow to start, only when a file needs it.
 * @type {(code: string, options: Options) => Parsed}
 */
const parseTypeScript = (code, options) => require(typescriptParser).parseForESLint(code, options);

/**
 * Nothing says which dialect a file is in, so each is tried. TypeScript's covers most Flow annotations.
 * @type {(code: string, options: Options) => Parsed}
 */
function parseJavaScript(code, options) {
  for (const sourceType of ["module", "commonjs"]) {
    try {
      return { ast: espree.parse(code, { ...options, sourceType, ecmaVersion: "latest", ecmaFeatures: { jsx: true } }) };
    } catch {
      continue;
    }
  }
  return parseTypeScript(code, { ...options, filePath: "file.tsx" });
}

/** @type {import("eslint").Linter.Config[]} */
module.exports = [
  {
    plugins: { security },
    rules: Object.fromEntries(Object.keys(security.rules ?? {}).map((rule) => [`security/${rule}`, "warn"])),
  },
  { files: ["**/*.{js,jsx,mjs,cjs}"], languageOptions: { parser: { parseForESLint: parseJavaScript } } },
  { files: ["**/*.{ts,tsx,mts,cts}"], languageOptions: { parser: { parseForESLint: parseTypeScript } } },
];
