# Keeps one comment on each pull request up to date. A fork's pull request gets no token that can
# write, so this runs apart from the gate, from the default branch. Never check out code here.
name: Goldgate comment

on:
  workflow_run:
    workflows: [Goldgate]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

concurrency:
  group: goldgate-comment-${{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      RUN_ID: ${{ github.event.workflow_run.id }}
      RUN_URL: ${{ github.event.workflow_run.html_url }}
      CONCLUSION: ${{ github.event.workflow_run.conclusion }}
      HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
      HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
      MARKER: <!-- goldgate -->
    steps:
      - name: Post or update the comment
        shell: bash
        run: |
          gh run download "$RUN_ID" --name goldgate --dir reports || true
          {
            printf '%s\nThe [gate](%s) ended with "%s" on %s.\n\n' "$MARKER" "$RUN_URL" "$CONCLUSION" "$HEAD_SHA"
            head -c 65000 reports/summary.md || echo "It wrote no summary, so see its log."
          } > comment.md
          # GitHub names the pull request, not the artifact. A newer commit makes this one outdated.
          numbers=$(gh api --method GET "repos/$GH_REPO/pulls" -f head="$HEAD" \
            --jq '.[] | select(.head.sha == env.HEAD_SHA) | .number')
          for number in $numbers; do
            id=$(gh api --paginate "repos/$GH_REPO/issues/$number/comments" \
              --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id' | tail -n 1)
            if [ -n "$id" ]; then
              gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$id" -F body=@comment.md
            else
              gh api --silent --method POST "repos/$GH_REPO/issues/$number/comments" -F body=@comment.md
            fi
          done
