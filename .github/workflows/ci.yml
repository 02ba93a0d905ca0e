name: CI

on:
  push:
    branches: [main]
    paths-ignore: ["submissions/*/**"]
  pull_request:
    paths-ignore: ["submissions/*/**"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: |
            setup.cfg
            constraints.txt
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('paraeval/models/checkpoints.py') }}
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/data
          key: data-${{ hashFiles('paraeval/core/corpora.json') }}
      - run: .ci/run
        env:
          PARAEVAL_DATA: ${{ runner.temp }}/data
          PARAEVAL_FETCH_DATA: "1"
