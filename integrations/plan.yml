# Copy this to .github/workflows/ in the repo that holds graphs/, and set the repository variable
# GDDC_SOURCE to a pinned gddc, such as git+https://HOST/OWNER/gddc@COMMIT.
name: Plan

on:
  pull_request:
    paths: ["**/graphs/**", "**/rules.toml"]

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      ROOT: . # the folder that has graphs/
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install gddc
        run: pip install "${GDDC_SOURCE:?Set the repository variable GDDC_SOURCE}"
        env:
          GDDC_SOURCE: ${{ vars.GDDC_SOURCE }}
      - name: Check the graphs
        run: gddc -C "$ROOT" check --format github
      # The checkout is the merge of the pull request, so its first parent is the base.
      - name: Compare the plans
        run: |
          gddc -C "$ROOT" diff HEAD^1 HEAD > "$RUNNER_TEMP/plan.md"
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      # A fork's token cannot comment. Its plan is in the job's summary.
      - name: Post the difference
        if: github.event.pull_request.head.repo.full_name == github.repository
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
