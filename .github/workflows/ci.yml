name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  # Users install the newest MCP SDK, and the lock files would hide a release that breaks the library.
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
    inputs:
      newest-sdk:
        description: Test against the newest MCP SDK, as the weekly run does
        type: boolean
        default: true

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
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
      - if: github.event_name == 'schedule' || inputs.newest-sdk
        run: .ci/newest-sdk
      - run: .ci/run

  # The main suite on Deno std's own bdd and expect. They come from JSR, which .ci/run never needs.
  deno-std:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci --prefix .ci/runtimes
      - run: .ci/runtimes/node_modules/.bin/deno task test --conditions=deno-std
