"""Prints, as Markdown, the instructions that Cohort's busiest thread spends on a launch."""

import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

THREADS = (4, 64, 256)
LAUNCHES = 4
# The kernel's own loop, and waiting, which lasts as long as callgrind runs the other threads.
NOT_OVERHEAD = re.compile(r"Driver<.*>::work\(|host::(poll|doze_until)<|Signal::sleep|"
                          r"sched_yield|nanosleep|syscall|_asynccancel|__errno_location")


def overhead(dump):
    """The instructions in one thread's dump, less those of NOT_OVERHEAD's functions."""
    total, counts, is_call = 0, True, False
    for line in dump.read_text().splitlines():
        if line.startswith("fn="):
            counts = not NOT_OVERHEAD.search(line)
        elif line[:1].isdigit() and counts and not is_call:
            total += int(line.split()[1])
        is_call = line.startswith("calls=")
    return total


def measure(program, case, threads):
    """The most that one thread spends on a launch."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--separate-threads=yes",
             "--fair-sched=yes", "--compress-strings=no", "--compress-pos=no",
             f"--callgrind-out-file={folder}/out", program, case, str(LAUNCHES)],
            env=os.environ | {"COHORT_NUM_THREADS": str(threads), "COHORT_INLINE": "off"},
            check=True)
        counts = [count for count in map(overhead, Path(folder).glob("out-*")) if count]
    if len(counts) != threads:
        sys.exit(f"callgrind saw {len(counts)} of the {threads} threads work in {case}")
    return max(counts) // LAUNCHES


def main():
    program = sys.argv[1]
    print("| Launch | " + " | ".join(f"{threads} threads" for threads in THREADS) + " |")
    print("|---" * (1 + len(THREADS)) + "|")
    too_steep = []
    for case in subprocess.check_output([program], text=True).split():
        counts = [measure(program, case, threads) for threads in THREADS]
        print(f"| {case} | " + " | ".join(map(str, counts)) + " |", flush=True)
        if any(count > counts[0] * math.log(threads, THREADS[0])
               for threads, count in zip(THREADS, counts)):
            too_steep.append(case)
    if too_steep:
        sys.exit("These grow faster than log(threads): " + ", ".join(too_steep))


if __name__ == "__main__":
    main()
