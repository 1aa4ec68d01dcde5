# Save as .github/workflows/bug-hunter.yml, and name your copy of bug-hunter in the last line.
on: {pull_request: {}, merge_group: {}, push: {branches: [main]}}
permissions: {contents: read, pull-requests: write}
concurrency: bug-hunter-${{ github.ref }}
jobs:
  bug-hunter:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: YOUR-ORG/bug-hunter@main
