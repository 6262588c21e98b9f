name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # Without the data, the chapters run on the simulated cohort.
        data: [true, false]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - if: matrix.data
        run: make data
      - run: make test
      - if: matrix.data
        run: make book
        env:
          FREQLEARN_REPOSITORY: ${{ github.repository }}
      - if: matrix.data
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - if: matrix.data
        uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/_sources

  # What a student does, with pip and without make.
  student:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install .
      - run: python -m freqlearn init course --student
      - run: python -m freqlearn build primer
        working-directory: course
      - run: python -m freqlearn fit tests/faults/rare-loss.csv --options A,B

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - name: Put the notebooks where Colab and Binder can open them
        env:
          REMOTE: https://x-access-token:${{ github.token }}@github.com/${{ github.repository }}
        run: |
          git init --quiet --initial-branch notebooks
          git add .
          git -c user.name=freqlearn -c user.email= commit --quiet --message "Notebooks of $GITHUB_SHA"
          git push --force "$REMOTE" notebooks
