import sys

from stack import compile_program

print(*compile_program(sys.argv[1:]))
