"""An agent that answers the controller's questions with a model at an OpenAI-compatible endpoint.

    python agents/model_agent.py MODEL --base-url http://127.0.0.1:8080/v1 --attribute root_cause

The key comes from OPENAI_API_KEY, and the board's address and token from where `connect` finds
them. `blackboard model` does the same, and has more options.
"""

import argparse
import sys

from blackboard import BlackboardError
from blackboard.integrations.openai import ModelAgent


def main() -> None:
    parser = argparse.ArgumentParser(description="Answer a board's questions with a model.")
    parser.add_argument("model")
    parser.add_argument("--base-url", help="the endpoint; else OPENAI_BASE_URL, else OpenAI's")
    parser.add_argument("--attribute", default="*", help="a pattern (default: all)")
    parser.add_argument("--name", help="the agent's name (default: the model's)")
    parser.add_argument("--board", default="default")
    parser.add_argument("--concurrency", type=int, default=4)
    try:
        ModelAgent(**vars(parser.parse_args())).serve_forever()
    except BlackboardError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
