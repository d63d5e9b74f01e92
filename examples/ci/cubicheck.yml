# Copy this to .github/workflows/, set the repository variable CUBICHECK_REPOSITORY to the
# owner/name that you take cubicheck from, and adapt the step that builds your controller.
name: cubicheck

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

jobs:
  controller:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        if: github.event_name == 'pull_request'
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.CUBICHECK_REPOSITORY }}
          path: .cubicheck

      - name: Install cubicheck
        working-directory: .cubicheck
        run: |
          scripts/install-packages build
          cmake -S . -B build -G Ninja
          cmake --build build
          cmake --install build

      - name: Build the controller, and the one that it would replace
        run: |
          build() {
            clang-16 -O2 -shared -fPIC -fsanitize=fuzzer-no-link -o "$1/controller.so" "$1/src/controller.c" -lm
          }
          build .
          if [ -d .base ]; then build .base; fi

      # Only a fault that the base does not have fails the pull request. Counterexamples that you
      # commit under tests/counterexamples are replayed first.
      - name: Check
        if: github.event_name == 'pull_request'
        run: |
          mkdir -p tests/counterexamples
          cubicheck check --controller-lib ./controller.so --against-controller-lib .base/controller.so \
            --corpus tests/counterexamples --out results/counterexamples --junit results.xml

      - name: Nightly campaign
        if: github.event_name == 'schedule'
        run: |
          cubicheck campaign run results/campaign --controller-lib ./controller.so \
            --time 1h --seed "$GITHUB_RUN_NUMBER" --junit campaign.xml

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: cubicheck
          path: |
            results
            results.xml
            campaign.xml
