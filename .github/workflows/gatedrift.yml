# Measures the skill every week, or on demand, and compares the result with the last run.
#
# It needs a repository secret with a login for the hosts (see "Run the shard"), and a repository
# variable, GATEDRIFT_GIT, with the git URL to install gatedrift from. GATEDRIFT_REV pins a revision.
name: gatedrift

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
    inputs:
      matrix:
        description: The matrix file (default matrices/tiers.toml)
      tiers:
        description: Tiers to run, separated by commas (default all)
      trials:
        description: Trials for each scenario and tier (default the matrix's)
      budget:
        description: US dollars for all shards together, or "none" (default 10)
      shards:
        description: Jobs to spread the trials over (default 3)

permissions: {}

concurrency:
  group: gatedrift-${{ github.ref }}

defaults:
  run:
    shell: bash

# Inputs reach the shell only as variables, so nothing in them is ever run.
env:
  MATRIX: ${{ inputs.matrix || 'matrices/tiers.toml' }}
  TIERS: ${{ inputs.tiers }}
  TRIALS: ${{ inputs.trials }}
  BUDGET: ${{ inputs.budget || '10' }}
  SHARDS: ${{ inputs.shards || '3' }}
  # The npm packages of the hosts that the matrix uses. Add @VERSION to pin one.
  HOSTS: "@anthropic-ai/claude-code"

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
      hosts: ${{ steps.plan.outputs.hosts }}
      artifact: ${{ steps.plan.outputs.artifact }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Plan the shards
        id: plan
        run: |
          refuse() { echo "::error::$1"; exit 2; }
          [[ -f $MATRIX ]] || refuse "matrix must be a file in the repository"
          [[ $SHARDS =~ ^[1-9][0-9]?$ ]] || refuse "shards must be a number from 1 to 99"
          [[ $TRIALS =~ ^([1-9][0-9]*)?$ ]] || refuse "trials must be a number above 0"
          [[ $BUDGET =~ ^(none|[0-9]+(\.[0-9]+)?)$ ]] || refuse "budget must be a number, or none"
          # Shards can be merged only if their hosts agree, so versions are looked up once.
          hosts=""
          for host in $HOSTS; do
            [[ $host == ?*@* ]] || host+="@$(npm view "$host" version)"
            hosts+="$host "
          done
          {
            echo "shards=[$(seq -s , "$SHARDS" | sed 's/,$//')]"
            echo "hosts=$hosts"
            echo "artifact=archive-${MATRIX//[^a-zA-Z0-9]/-}"
          } >> "$GITHUB_OUTPUT"
      - name: Build gatedrift
        env:
          GATEDRIFT_GIT: ${{ vars.GATEDRIFT_GIT }}
          GATEDRIFT_REV: ${{ vars.GATEDRIFT_REV }}
        run: |
          if [[ -n $GATEDRIFT_GIT ]]; then
            from=(--git "$GATEDRIFT_GIT" ${GATEDRIFT_REV:+--rev "$GATEDRIFT_REV"} gatedrift)
          elif [[ -d crates/gatedrift ]]; then
            from=(--path crates/gatedrift)
          else
            echo "::error::set the repository variable GATEDRIFT_GIT to gatedrift's git URL"
            exit 2
          fi
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --root "$RUNNER_TEMP" "${from[@]}"
      - uses: actions/upload-artifact@v7
        with:
          name: gatedrift
          path: ${{ runner.temp }}/bin/gatedrift
          retention-days: 7
          overwrite: true

  shard:
    needs: plan
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: gatedrift
          path: ${{ runner.temp }}/bin
      - name: Install the fence and the hosts
        env:
          PINNED_HOSTS: ${{ needs.plan.outputs.hosts }}
        run: |
          chmod +x "$RUNNER_TEMP/bin/gatedrift"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap
          # Ubuntu denies bubblewrap the user namespaces that it needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          for host in $PINNED_HOSTS; do npm install --global "$host"; done
      - name: Run the shard
        # Below the job's own limit, which would leave no time to upload what was paid for.
        timeout-minutes: 330
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        run: |
          flags=(--shard "$SHARD/$SHARDS" --fence on --out "$RUNNER_TEMP/shard-$SHARD")
          IFS=, read -ra tiers <<< "${TIERS//, /,}"
          for tier in "${tiers[@]}"; do flags+=("--tier=$tier"); done
          [[ -z $TRIALS ]] || flags+=("--trials=$TRIALS")
          [[ $BUDGET == none ]] || flags+=("--max-usd=$(awk 'BEGIN { print ENVIRON["BUDGET"] / ENVIRON["SHARDS"] }')")
          # Failed, blind and inconclusive are verdicts, and only the merged archive can give one.
          gatedrift run "${flags[@]}" -- "$MATRIX" || { code=$?; [[ $code == [134] ]] || exit "$code"; }
      - name: Pack the shard
        if: always()
        # An artifact would lose file modes and hidden files.
        run: tar -C "$RUNNER_TEMP" -czf "$RUNNER_TEMP/shard-$SHARD.tar.gz" "shard-$SHARD"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard-${{ matrix.shard }}.tar.gz
          overwrite: true

  report:
    needs: [plan, shard]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      actions: read
      contents: read # gh cannot see a private repository without it
    env:
      ARTIFACT: ${{ needs.plan.outputs.artifact }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: gatedrift
          path: ${{ runner.temp }}/bin
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      - name: Merge the shards
        run: |
          chmod +x "$RUNNER_TEMP/bin/gatedrift"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          compgen -G 'shards/*.tar.gz' || { echo "::error::no shard left an archive; see their logs"; exit 4; }
          for shard in shards/*.tar.gz; do tar -C shards -xzf "$shard"; done
          "$RUNNER_TEMP/bin/gatedrift" merge --out archive shards/*/
          mkdir results
          tar -czf results/archive.tar.gz archive
      - name: Fetch the last run
        # The reports are written in any case. The comparison fails if this step did.
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          branch=$(gh repo view "$GH_REPO" --json defaultBranchRef --jq .defaultBranchRef.name)
          # A fork can start a run under this name too, but only by a pull request.
          runs=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$branch" --status completed \
            --json databaseId,event \
            --jq '.[] | select(.event == "schedule" or .event == "workflow_dispatch") | .databaseId')
          for run in $runs; do
            # A run of another matrix has no such artifact. One that is there must be fetched.
            kept=$(gh api "repos/$GH_REPO/actions/runs/$run/artifacts?name=$ARTIFACT" \
              --jq '.artifacts[] | select(.expired | not) | .id')
            [[ -n $kept ]] || continue
            gh run download "$run" --name "$ARTIFACT" --dir last
            tar -C last -xzf last/archive.tar.gz
            break
          done
          touch fetched
      - name: Write the reports
        run: |
          gatedrift report archive --format md >> "$GITHUB_STEP_SUMMARY"
          gatedrift report archive --format junit --out results/junit.xml
          gatedrift report last/archive archive --format html --out results/report.html 2> /dev/null ||
            gatedrift report archive --format html --out results/report.html
      - name: Compare with the last run
        run: |
          if [[ ! -e fetched ]]; then
            printf '\nThe last run could not be fetched, so there is no comparison.\n' >> "$GITHUB_STEP_SUMMARY"
            echo "::error::the last run could not be fetched; see the step 'Fetch the last run'"
            exit 1
          elif [[ -d last/archive ]]; then
            # It fails on a regression, and wherever one could have gone unseen.
            gatedrift compare last/archive archive --format md >> "$GITHUB_STEP_SUMMARY"
          else
            printf '\nThere is no earlier run of this matrix to compare with.\n' >> "$GITHUB_STEP_SUMMARY"
          fi
      - name: Check the archive
        if: always()
        run: gatedrift check archive
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: ${{ needs.plan.outputs.artifact }}
          path: results
          overwrite: true
