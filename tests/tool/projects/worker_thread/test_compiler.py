import queue
import threading

from compiler import evaluate, optimize

requests, replies = queue.Queue(), queue.Queue()


def serve():
    while True:
        replies.put(optimize(requests.get()))


threading.Thread(target=serve, daemon=True).start()


def compiled(program):
    requests.put(program)
    return replies.get()


def test_drops_nops():
    assert compiled(["nop", "inc"]) == ["inc"]


def test_keeps_the_value():
    assert evaluate(compiled(["inc", "inc"])) == 2
