# The tag `scored` marks the last commit whose results this workflow stands behind.
name: Publish the leaderboard

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency: leaderboard

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: write
    outputs:
      built: ${{ steps.site.outcome }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
          ssh-key: ${{ secrets.RESULTS_KEY }}  # Needed only where main is protected.
      # GitHub's token may tag only a commit with the workflows of a branch's head, so the tag gets a commit of its own.
      - name: Start the tag with the results from before the first push
        run: |
          git rev-parse -q --verify refs/tags/scored && exit
          git restore --staged --source "$BEFORE" results || true
          git tag scored "$(git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit-tree -p HEAD -m 'Start from the earlier results' "$(git write-tree)")"
          git reset -q
          git push origin scored
        env:
          BEFORE: ${{ github.event.before }}
      - uses: ./.github/actions/paraeval
      # The site links to this repository, which it knows from GITHUB_SERVER_URL and GITHUB_REPOSITORY.
      - run: paraeval leaderboard build --since refs/tags/scored
      # A broken entry fails the step above, which still writes the site for all the others.
      - id: site
        if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - name: Store the results
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        run: |
          git add -A results
          git diff --cached --quiet || git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit -qm 'Store the new results [skip ci]'
          git tag -f scored
          git push --atomic origin HEAD:main +refs/tags/scored

  publish:
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.built == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
