name: Book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # PyTorch without CUDA

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Once a week, try the newest dependencies
        if: github.event_name == 'schedule'
        run: make install CONSTRAINTS=
      - run: make test
      - run: make book REPOSITORY=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
      - run: make check-site
      - uses: actions/upload-pages-artifact@v4
        with:
          path: _build/html
      - uses: actions/upload-artifact@v4
        with:
          name: downloads
          path: _build/html/downloads

  student:
    name: A student's route, from the bundle and without make
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.13", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: downloads
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m zipfile -e mrl-students.zip students
      - run: python -m pip install -c constraints.txt -e ".[book,benchmarks]"
        working-directory: students/mrl
      - run: python -m mrl.install_box2d
      - run: mrl reproduce table1
      - name: Run every chapter
        run: python -m tools.book
        working-directory: students/mrl

  lowest:
    name: The lowest versions that pyproject.toml allows
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: grep -oP '"\K[\w-]+>=[\d.]+' pyproject.toml | sed 's/>=/==/' > "$RUNNER_TEMP/lowest.txt"
      - run: make install PYTHON=python3.13 CONSTRAINTS="-c $RUNNER_TEMP/lowest.txt"
      - run: .venv/bin/pytest -n 2 --dist loadfile

  arm:
    name: Part I on Linux ARM, where Box2D has no wheel
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install -c constraints.txt .
      - run: mrl maze paper

  colab:
    name: Put the notebooks that install mrl where Colab can open them
    needs: test
    if: github.ref == 'refs/heads/main' && github.event_name != 'schedule'
    runs-on: ubuntu-latest
    concurrency: colab
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - run: git switch --orphan colab-notebooks
      - uses: actions/download-artifact@v5
        with:
          name: downloads
      - run: |
          git add -- *.ipynb
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit -m "Notebooks of $GITHUB_SHA"
          git push --force origin colab-notebooks

  publish:
    needs: test
    if: github.ref == 'refs/heads/main' && github.event_name != 'schedule'
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
