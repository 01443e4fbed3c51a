import ast


def calculate(formula: str) -> object:
    # want: code-injection
    return eval(formula)


def parse(literal: str) -> object:
    # ok: code-injection
    return ast.literal_eval(literal)


def run(program: str) -> None:
    # todowant: code-injection
    exec(program)
