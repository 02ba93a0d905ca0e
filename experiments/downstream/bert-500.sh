#!/bin/sh
# BERT on 500 titles, cut to fit two cores: every arm makes the updates of the base's six epochs.
# Run it from the root of a clone. Further flags, such as --ray ADDRESS, are passed on.
exec paraeval downstream --paraphrases submissions/stackoverflow-1/t5-small-quora/predictions.txt \
    --classifier google-bert/bert-base-uncased --size 500 --arms base,all,filter --seeds 2 \
    --learning-rate 1e-4 --updates 96 --epochs 3 --patience 0 --precision bf16 \
    --filter-min 0 --filter-precision int8 -o runs/bert-500 "$@"
