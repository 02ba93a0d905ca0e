"""`python -m paraeval` is the `paraeval` command."""

from paraeval.cli.main import main

if __name__ == "__main__":
    main()
