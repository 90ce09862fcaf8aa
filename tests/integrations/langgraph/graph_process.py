"""A graph with an interrupt, as a process that a test kills: graph_process.py BOARD [ANSWER]."""

import json
import operator
import sys
import threading
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from blackboard.integrations.langgraph import BlackboardSaver


class State(TypedDict):
    log: Annotated[list[str], operator.add]


def draft(state):
    print("drafting", flush=True)
    return {"log": ["drafted"]}


def review(state):
    return {"log": [interrupt("send it?")]}


builder = StateGraph(State).add_sequence([draft, review]).add_edge(START, "draft")
graph = builder.compile(checkpointer=BlackboardSaver(sys.argv[1]))
config = {"configurable": {"thread_id": "mail"}}
if sys.argv[2:]:
    print(json.dumps(graph.invoke(Command(resume=sys.argv[2]), config)))
else:
    print(graph.invoke({"log": []}, config)["__interrupt__"][0].value, flush=True)
    threading.Event().wait(120)
