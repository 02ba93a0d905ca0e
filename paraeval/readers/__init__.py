"""From files as people keep them, or from lists, frames and datasets, to a `Corpus`.

`inputs` is the way in. `files` recognises each file, and reads it as lines of `text` or as one of the `tables`. Those
become `rows` of predictions, sources or references, which `align` lines up and groups into items. `diagnostics` then
warns of anything in the finished corpus that would mislead.
"""
