"""From a DataFrame of a chat model's rewrites to the rows that are fit to train on."""

from pathlib import Path

import pandas

import paraeval

frame = pandas.read_csv(Path(__file__).with_name("rewrites.csv"))  # source, prediction and a label, intent

# Take off "Sure! Here is a rewrite:", drop copies and duplicates, and keep each source's two best faithful rewrites.
chosen = paraeval.select(frame, unwrap=True, top=2)

print(*chosen.summary(), sep="\n")
print(chosen.kept[["prediction", "score", "intent"]].to_string())
print(chosen.rejected[["prediction", "score", "reason"]].to_string())

chosen.kept.to_csv("kept.csv", index=False)
