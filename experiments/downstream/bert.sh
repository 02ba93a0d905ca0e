#!/bin/sh
# The paper's whole table with BERT, and both controls: 75 runs, for a GPU.
# Run it from the root of a clone. Further flags, such as --ray ADDRESS, are passed on.
exec paraeval downstream --paraphrases submissions/stackoverflow-1/t5-small-quora/predictions.txt \
    --classifier google-bert/bert-base-uncased --size 500,1000,3000 --seeds 5 --filter-min 0 -o runs/bert "$@"
