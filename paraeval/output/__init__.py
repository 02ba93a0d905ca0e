"""Results as text, tables for papers, JSON, row files and HTML. Text from users stays text in each.

`text_table` draws any table of numbers, `rows` writes any rows of data, and `pages` makes self-contained HTML. The
other modules lay out one command's results.
"""
