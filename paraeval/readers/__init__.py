"""From files as people keep them, or from lists, frames and datasets, to a `Corpus`.

`frames` takes whatever a Python caller gives, and `inputs` a command's files. Both open each file as a `Table` or as
lines, read it as a `Sheet` of predictions or a `Side` of sources or references, and line those up.
`diagnostics` then warns of anything in the finished corpus that would mislead.
"""
