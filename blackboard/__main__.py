"""`python -m blackboard` is the command line."""

from blackboard.cli.main import main

if __name__ == "__main__":
    main()
