import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores([".venv/", "build/", "**/dist/"]),
  js.configs.recommended,
  { files: ["server/console/**"], languageOptions: { globals: globals.browser } },
  { files: ["clients/javascript/test/**"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
