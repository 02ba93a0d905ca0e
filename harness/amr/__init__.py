"""AMR corpora: reading, linearising, augmenting and parsing (Sobrevilla Cabezudo et al., 2024)."""
