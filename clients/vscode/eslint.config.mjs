import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { rules: { "max-len": ["error", 100], semi: "error" } },
  { files: ["src/*.ts"], rules: { "@typescript-eslint/explicit-function-return-type": "error" } },
];
