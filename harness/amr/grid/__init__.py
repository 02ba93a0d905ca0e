"""A whole experiment from a TOML file: `config` reads the plan, `experiment` runs it, and `report` writes it up."""
