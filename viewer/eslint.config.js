import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(AssignmentExpression[left.property.name=/^on/], Property[key.name=/^on/]) > ArrowFunctionExpression > LogicalExpression",
          message: "A handler that returns false cancels its event; use if.",
        },
      ],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from data must stay text; build elements with el().",
        })),
      ],
    },
  },
];
