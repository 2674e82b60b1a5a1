name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The compatibility tests build the released code from its commit.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: echo "NODE24=$(command -v node)" >> "$GITHUB_ENV"
      # The oldest Node that is supported. The script installs Deno and Bun.
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: .ci/run
