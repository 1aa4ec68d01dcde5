# Use this in place of github.yml for a model's review with proofs. Name your copy of bug-hunter
# in both jobs, and add the secret ANTHROPIC_API_KEY.
on: {pull_request: {}, merge_group: {}, push: {branches: [main]}}
permissions: {}
concurrency: bug-hunter-${{ github.ref }}
jobs:
  # This job runs the change's code, so it cannot write. Forks and Dependabot get no secret.
  prove:
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - name: Install the sandbox, which Ubuntu's AppArmor forbids by default
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap
          sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
      # Install what your tests need here. Git must ignore whatever that adds to the checkout.
      - id: review
        uses: YOUR-ORG/bug-hunter@main
        with: {publish: read, args: --reviewer anthropic --prove}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        with:
          name: bug-hunter-findings
          path: |
            ${{ steps.review.outputs.out-dir }}/raw_findings.json
            ${{ steps.review.outputs.out-dir }}/verdict.json
          if-no-files-found: error
          overwrite: true

  # This job is the gate, and the check to require. It writes, so it runs none of the change's code.
  bug-hunter:
    needs: prove
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - if: needs.prove.result == 'success'
        uses: actions/download-artifact@v8
        with:
          name: bug-hunter-findings
          path: ${{ runner.temp }}/proved
      # If `prove` failed, the file is missing, and the summary says that nothing was reviewed.
      - if: ${{ !cancelled() }}
        uses: YOUR-ORG/bug-hunter@main
        with:
          findings: ${{ needs.prove.result != 'skipped' && format('{0}/proved/raw_findings.json', runner.temp) || '' }}
