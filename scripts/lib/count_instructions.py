#!/usr/bin/env python3
"""Counts what CUDA kernels cost, from their machine code, and fails if one is over its budget.

Usage: count_instructions.py PROGRAM TABLE    It needs cuobjdump and nvdisasm on PATH.
benchmarks/gpu/budgets.txt describes a table, and docs/gpu-check.md the method.
"""
import heapq
import re
import subprocess
import sys
from collections import namedtuple

Instruction = namedtuple("Instruction", "is_conditional text target")
MEASURES = ("instructions", "registers", "divisions", "fences")


def dump(option, program):
    """The text that cuobjdump prints for each kernel, by its demangled name."""
    text = subprocess.check_output(["cuobjdump", option, program], text=True)
    parts = re.split(r"Function :? ?(\w+)", text)
    names = subprocess.check_output(["c++filt"], input="\n".join(parts[1::2]), text=True)
    return dict(zip(names.splitlines(), parts[2::2]))


def parse(listing):
    """Instructions are 16 bytes each, so an address tells a position in the list."""
    code = []
    for predicate, text in re.findall(r"/\*[0-9a-f]{4,}\*/\s+(@\S+)?\s*([^;]+);", listing):
        jump = re.match(r"(BRA|CALL)\S* (.*?)0x([0-9a-f]+)", text)
        code.append(Instruction(bool(predicate or (jump and jump[2])), text,
                                jump and int(jump[3], 16) // 16))
    return code


def shortest_run(code, mark, marks, start=0, end="EXIT"):
    """The fewest instructions from `start` to an `end`, of which exactly `marks` match `mark`."""
    is_mark = [re.match(mark, each.text) is not None for each in code]
    calls = {}
    queue, seen = [(0, start, 0)], set()
    while queue:
        length, position, passed = heapq.heappop(queue)
        if (position, passed) in seen or position >= len(code):
            continue
        seen.add((position, passed))
        here = code[position]
        length, passed = length + 1, passed + is_mark[position]
        if passed > marks:
            continue
        if here.text.startswith(end) and passed == marks:
            return length
        following = [position + 1]
        if here.text.startswith("CALL") and here.target is not None and not here.is_conditional:
            if here.target not in calls:
                calls[here.target] = shortest_run(code, mark, 0, here.target, "RET")
            length += calls[here.target]
        elif here.text.startswith(("BRA", "EXIT", "RET", "BPT")):
            following = following if here.is_conditional else []
            following += [] if here.target is None else [here.target]
        for position in following:
            heapq.heappush(queue, (length, position, passed))
    return float("inf")


def measure(listing, usage, mark, marks_each, elements):
    code = parse(listing)
    opcodes = " ".join(each.text.split()[0] for each in code)
    return (round(shortest_run(code, mark, marks_each * elements) / elements, 1),
            int(re.search(r"REG:(\d+)", usage)[1]),
            len(re.findall(r"I2F\S*\.RP", opcodes)),  # Every integer division starts so.
            # A fence is a barrier, an emptying of the L1 cache, or the one and then the other.
            len(re.findall(r"MEMBAR\S*(?:(?: \S+){0,4}? CCTL\.IVALL)?|CCTL\.IVALL", opcodes)))


def main(program, table):
    listings, usages = dump("-sass", program), dump("-res-usage", program)
    failures = []
    print(f"{'':14}" + "".join(f"{name:>14}" for name in MEASURES))
    with open(table, encoding="utf-8") as lines:
        rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    for case, pattern, mark, marks_each, elements, *budgets in rows:
        names = [name for name in listings if re.search(pattern, name)]
        if len(names) != 1:
            failures.append(f"{case}: {len(names)} kernels match {pattern}")
            continue
        counts = measure(listings[names[0]], usages[names[0]], mark, int(marks_each), int(elements))
        print(f"{case:14}" + "".join(f"{count:14}" for count in counts))
        failures += [f"{case}: {count} {name}, over its budget of {budget}"
                     for name, count, budget in zip(MEASURES, counts, budgets)
                     if count > float(budget)]
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
