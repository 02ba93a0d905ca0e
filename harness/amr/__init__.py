"""AMR-to-text experiments, after Sobrevilla Cabezudo et al. (2024).

Corpora are read, linearised and extended with paraphrases; generators and parsers are trained on them; and `grid`
runs a whole experiment from a TOML file.
"""
