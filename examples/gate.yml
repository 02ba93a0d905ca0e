# A GitHub workflow that fails when a system's paraphrases get worse. Copy it to .github/workflows/.
name: Paraphrase quality

on: [pull_request]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: paraeval-models
      # In your own repository, install from paraeval's git address at a fixed commit.
      - run: pip install .
      - shell: bash # Naming the shell turns pipefail on, so that `tee` does not hide a failure.
        run: >
          paraeval score examples/refs.txt --source examples/src.txt -m pass-rate,self-bleu --format markdown
          --require 'pass-rate>=80' --require 'self-bleu<=60' | tee -a "$GITHUB_STEP_SUMMARY"
