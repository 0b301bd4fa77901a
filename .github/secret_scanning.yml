# These stacks were made against a local imitation of AWS. Their keys have never protected anything.
paths-ignore:
  - "tests/releases/*/throw-away-stack.json"
