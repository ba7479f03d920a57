// For the page's scripts. From the repository's root: npm run lint --prefix tests/node
import js from "@eslint/js";
import globals from "globals";

// Without this, a forgotten import of one of these would silently mean the window's property.
const confusing = ["close", "event", "find", "focus", "length", "name", "open", "print", "status", "top"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-duplicate-imports": "error",
      "no-restricted-globals": ["error", ...confusing],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text enters the page only through h() in dom.js.",
        })),
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
