class Interpreter:
    def call(self, op, argument):
        return f"{op}({argument})"

    def finish(self, text):
        return text


class DropNeg(Interpreter):
    def call(self, op, argument):
        if op != "neg":
            return super().call(op, argument)
        return super().call("flip", argument)

    def finish(self, text):
        return text.upper()


class DropAbs(Interpreter):
    def call(self, op, argument):
        if op != "abs":
            return super().call(op, argument)
        return argument


default = DropAbs()


def registry():
    return {"drop-neg": lambda: DropNeg, "drop-abs": lambda: DropAbs}
