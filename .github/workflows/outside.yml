name: Check what is outside our control

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  outside:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: The real downloads
        run: make data
      - name: The links to other sites
        if: ${{ !cancelled() }}
        run: .uv/bin/uv run --locked jupyter-book build . --builder linkcheck
      - name: The game in Firefox and WebKit
        if: ${{ !cancelled() }}
        run: |
          .uv/bin/uv run --locked playwright install --with-deps firefox webkit
          for browser in firefox webkit; do
            FREQLEARN_BROWSER=$browser .uv/bin/uv run --locked pytest tests/site/test_play.py
          done
