import _thread
import queue

from compiler import evaluate, optimize

requests, replies = queue.SimpleQueue(), queue.SimpleQueue()


def serve():
    while True:
        replies.put(optimize(requests.get()))


# Unknown to `threading`, like a native library's.
_thread.start_new_thread(serve, ())


def compiled(program):
    requests.put(program)
    return replies.get()


def test_drops_nops():
    assert compiled(["nop", "inc"]) == ["inc"]


def test_keeps_the_value():
    assert evaluate(optimize(["inc", "inc"])) == 2
