name: Goldgate

on:
  pull_request:
  workflow_dispatch:
  # A weekly run that replays nothing, since only that shows a change at the model's provider.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

concurrency:
  group: goldgate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # Where pip finds Goldgate: git+URL@COMMIT, or a path in this repository.
      GOLDGATE_SOURCE: "@SOURCE@"
      # The extras that the suite needs, such as openai,mcp.
      GOLDGATE_EXTRAS: "@EXTRAS@"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Goldgate and the agent's own dependencies
        run: |
          extras="${GOLDGATE_EXTRAS:+[$GOLDGATE_EXTRAS]}"
          case "$GOLDGATE_SOURCE" in
            *://*) pip install "goldgate$extras @ $GOLDGATE_SOURCE" ;;
            *) pip install "$GOLDGATE_SOURCE$extras" ;;
          esac
          # If the agent's dependencies are elsewhere, as in pyproject.toml, add `pip install .`
          if [ -f requirements.txt ]; then pip install -r requirements.txt; fi
      # The verdict also appears in the job's summary.
      - name: Gate
        working-directory: "@FOLDER@"
        env:
          # Give the target its keys here, from the repository's secrets:
          # OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # A pull request is checked out as a merge, whose first parent is the target branch.
          BASE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || '' }}
          LIVE: ${{ github.event_name == 'schedule' && 'yes' || '' }}
          # A fork gets no secrets, so it is gated on the recorded model calls alone.
          OFFLINE: ${{ github.event.pull_request.head.repo.fork && 'yes' || '' }}
        run: goldgate run ${BASE:+--base "$BASE"} ${LIVE:+--live} ${OFFLINE:+--offline} --html "$RUNNER_TEMP/goldgate/report.html" --junit "$RUNNER_TEMP/goldgate/junit.xml" --markdown "$RUNNER_TEMP/goldgate/summary.md"
      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: goldgate
          path: ${{ runner.temp }}/goldgate
