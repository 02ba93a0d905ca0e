#!/bin/sh
# The whole table with the linear classifier.
# Run it from the root of a clone. Further flags, such as --ray ADDRESS, are passed on.
exec paraeval downstream --paraphrases submissions/stackoverflow-1/t5-small-quora/predictions.txt \
    --classifier linear --seeds 5 --filter-min 0 --filter-precision int8 -o runs/linear "$@"
