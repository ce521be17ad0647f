# Copy this to .github/workflows/ in the repo that holds graphs/, and set the repository variable
# GDDC_SOURCE to a pinned gddc, such as git+https://HOST/OWNER/gddc@COMMIT.
name: Plan

on:
  pull_request:
    paths: ["**/graphs/**", "**/rules.toml"]

permissions:
  contents: read
  pull-requests: write

# Two runs at once could each add a comment, or the older one could write last.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number }}
  cancel-in-progress: true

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
          python-version: "3.15"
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
        shell: python
        run: |
          import itertools, json, os, pathlib, urllib.request

          env = os.environ
          issues = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/issues"
          comments = f"{issues}/{env['NUMBER']}/comments"
          # All workflows comment under one name, so the marker tells this one's comment.
          marker = f"<!-- gddc plan of {env['ROOT']} -->\n"

          def ask(method, url, body=None):
              data = json.dumps({"body": body}).encode() if body else None
              request = urllib.request.Request(url, data, method=method)
              request.add_header("Content-Type", "application/json")
              request.add_unredirected_header("Authorization", f"Bearer {env['GH_TOKEN']}")
              with urllib.request.urlopen(request, timeout=60) as reply:
                  return json.load(reply)

          def is_ours(comment):
              author = (comment["user"] or {}).get("login")
              return author == "github-actions[bot]" and comment["body"].startswith(marker)

          pages = (ask("GET", f"{comments}?per_page=100&page={n}") for n in itertools.count(1))
          ours = [c for page in itertools.takewhile(bool, pages) for c in page if is_ours(c)]
          plan = marker + pathlib.Path(env["RUNNER_TEMP"], "plan.md").read_text(encoding="utf-8")
          if ours:
              ask("PATCH", f"{issues}/comments/{ours[0]['id']}", plan)
          else:
              ask("POST", comments, plan)
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
