"""Reads the numbers, amounts, dates and times of a text as values, and compares those of two texts.

`reading` runs the readers over a `Scan`: `numerals` finds single numbers, with the help of `number_words`; `dates` and
`clock` take those that are theirs, `composites` joins the rest, and `amounts` gives them their `units`. `comparison`
then pairs up the values that `equality` finds no match for, and `certainty` says which of those changes are sure
faults. `conversions` finds the values that are the same in another unit or notation.
"""
