# Both registries trust this workflow through OIDC, so there is no token to keep. Before the first tag, link the
# repository to the package on JSR, and name this file as the package's trusted publisher on npm.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag, deno.json and package.json agree
        run: |
          for file in deno.json package.json; do
            version="$(jq -r .version "$file")"
            if [ "v$version" != "$GITHUB_REF_NAME" ]; then
              echo "::error file=$file::The tag is $GITHUB_REF_NAME, but $file has version $version"
              exit 1
            fi
          done

  ci:
    needs: version
    uses: ./.github/workflows/ci.yml

  # A job for each registry, so that one that failed can be run again alone.
  jsr:
    needs: ci
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci --prefix .ci/runtimes
      - run: .ci/runtimes/node_modules/.bin/deno publish

  npm:
    needs: ci
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Its npm is new enough for OIDC.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: Publish, with a prerelease kept from being the latest
        run: |
          case "$GITHUB_REF_NAME" in *-*) tag=next ;; *) tag=latest ;; esac
          npm publish --access public --tag "$tag"
