import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
    { ignores: ["build*/"] },
    js.configs.recommended,
    { files: ["**/*.{js,mjs}"], languageOptions: { globals: globals.node } },
    // The browser tests pass functions that run in the page.
    { files: ["tests/**/viewer/*.mjs"], languageOptions: { globals: globals.browser } },
    {
        files: ["**/*.ts"],
        extends: [typescript.configs.strictTypeChecked],
        languageOptions: { parserOptions: { projectService: true } },
        rules: {
            "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
            "@typescript-eslint/no-confusing-void-expression": [
                "error",
                { ignoreArrowShorthand: true },
            ],
            // Names from a capture must never be parsed as HTML.
            "no-restricted-properties": [
                "error",
                { property: "innerHTML" },
                { property: "outerHTML" },
                { property: "insertAdjacentHTML" },
            ],
        },
    },
);
