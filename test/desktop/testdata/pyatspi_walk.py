"""For each line of input, walks the program of that pid with pyatspi, and prints the nodes and nanoseconds."""

import sys
import time

import pyatspi


def walk(node):
    _ = node.getRoleName(), node.name, node.getState().getStates()
    return 1 + sum(walk(child) for child in node)


for line in sys.stdin:
    app = next(app for app in pyatspi.Registry.getDesktop(0) if app.get_process_id() == int(line))
    start = time.perf_counter_ns()
    nodes = walk(app)
    print(nodes, time.perf_counter_ns() - start, flush=True)
